import bz2
import gzip
import io
import lzma
import tracemalloc
import zipfile

import pyarrow
import pytest
import rdflib

from shillbench.core.errors import InputError
from shillbench.graph.sources import dumps
from shillbench.graph.sources.dumps import Dump

CLEAN = "".join(
    f"<http://x/{s}> <http://x/{p}> <http://x/{o}> .\n"
    for s, p, o in ["ozy", "apo", "bpo", "bqr", "ozw", "yzv"]
)
REDIRECTS = "<http://dbpedia.org/ontology/wikiPageRedirects>"


def zstd(data):
    return pyarrow.compress(data, "zstd", asbytes=True)


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("g.nt", data)
    return buffer.getvalue()


def converted(format):
    return lambda data: rdflib.Graph().parse(data=data, format="nt").serialize(format=format)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("g.nt.gz", gzip.compress),
        ("g.NT.BZ2", bz2.compress),
        ("types_lang=en.ttl.bzip2", bz2.compress),
        ("g.ttl.xz", lzma.compress),
        ("g.nt.zst", zstd),
        ("g.ttl.zst", zstd),
        ("g.ttl", converted("turtle")),
        ("g.rdf", converted("xml")),
        ("g.trig", lambda data: b"<http://x/graph> {" + data + b"}"),
        ("g.nt.zip", zipped),
        ("g.nq", lambda data: data.replace(b" .", b" <http://x/graph> .")),
        ("g.nt", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
        ("g.ttl", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
        ("g.nt", lambda data: data.replace(b"\n", b"\r")),
        ("g.nt", lambda data: data + b"\xef\xbb\xbf" + data),
        ("g.nt", lambda data: b"# A title\n" + data.replace(b"\n", b"\n\n").rstrip()),
    ],
)
def test_every_form_gives_the_clean_result(read, write, content, name, change):
    clean = read("ab", graph=write("clean.nt", CLEAN))
    assert (len(clean.first), clean.second[:, 2].tolist()) == (3, [2])
    found = read("ab", graph=write(name, change(CLEAN.encode())))
    assert (content(found), found.notes) == (content(clean), clean.notes)


@pytest.mark.parametrize("name", ["g.nt", "g.ttl"])
def test_odd_terms_load_with_their_spelling(write, name):
    values = [
        "http://x/a b",
        'http://x/"a"',
        '"-0038"^^<http://www.w3.org/2001/XMLSchema#gYear>',
        '"01"^^<http://www.w3.org/2001/XMLSchema#integer>',
        '"1"^^<http://www.w3.org/2001/XMLSchema#integer>',
    ]
    terms = [value if value.startswith('"') else f"<{value}>" for value in values]
    dump = Dump(write(name, "".join(f"<http://x/a> <http://x/p> {t} .\n" for t in terms)), "0")
    assert [value for _, _, value in dump.about({"http://x/a"})] == values
    assert dump.unreadable == 0


@pytest.mark.parametrize("name", ["g.nt", "g.ttl"])
@pytest.mark.parametrize(
    "fault",
    [
        b"not a triple",
        b'<http://x/a> <http://x/p> "never closed .',
        b"<http://x/a> <http://x/p> <http://x/never",
        b"<http://x/a> <http://x/p> <http://x/no-dot>",
        b'<http://x/a> <http://x/p> "\xff" .',
    ],
)
def test_a_faulty_line_is_named_and_costs_no_other(read, write, content, name, fault):
    filler = b'<http://x/far> <http://x/p> "away" .\n' * 2500
    found = read("ab", graph=write(name, filler + fault + b"\n" + CLEAN.encode() + filler))
    assert content(found) == content(read("ab", graph=write("clean.nt", CLEAN)))
    assert found.notes["unreadable_lines"] == 1
    assert f"{name}, line 2501: " in found.notes["unreadable_examples"][0]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("g.ttl", "@prefix : <http://x/> .\n:a :p :o .\n:b :p nope:o .\n", r"g.ttl: .* line 3"),
        ("g.ttl", "<http://x/a> <http://x/p> 1 ;\n <http://x/q> .\n", r"g.ttl: .* line 2"),
        ("g.nt", "@prefix : <http://x/> .\n:a :p :o .\n", "most lines are not N-Triples"),
        ("g.nt", CLEAN.encode("utf-16"), "most lines are not N-Triples"),
        ("g.rdf", converted("xml")(CLEAN).rpartition("</rdf:Description>")[0], "g.rdf: "),
        ("g.n3", CLEAN, "End it in .nt"),
        ("g.nt.gz", gzip.compress(CLEAN.encode())[:-12], "whole file"),
        ("g.ttl.gz", gzip.compress(CLEAN.encode() * 999)[:-12], "whole file"),
        ("g.nt.zst", zstd(CLEAN.encode())[:-12], "whole file"),
        ("g.nt", "", "the file is empty"),
        ("g.nt", CLEAN.replace("http:", "https:"), "no triple is about .*'http://x/a'"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_serve_is_refused(read, write, name, data, message):
    with pytest.raises(InputError, match=message):
        read("ab", graph=write(name, data))


@pytest.mark.parametrize(
    ("name", "start", "filler", "where"),
    [
        ("g.nt", CLEAN + '<http://x/a> <http://x/p> "', "a", ", line 7"),
        ("g.nq", "", "a", ", line 1"),
        ("g.ttl", '<http://x/a> <http://x/p> "', "a", ""),
        ("g.ttl", '<http://x/a> <http://x/p> """', "a\n", ""),
        ("g.ttl", CLEAN, " ", ""),
        ("g.ttl", "", "\0", ", line 1"),
        ("g.trig", "#", "a", ""),
        ("g.rdf", "<a>\n<b>", "a", ", line 2"),
        ("g.rdf", '<a b="', "a", ", line 1"),
        ("g.rdf", "<a><!--", "<b/>\n", ", line 1"),
    ],
    ids=range(10),
)
def test_an_endless_statement_is_refused_before_its_end(read, write, name, start, filler, where):
    text = start + filler * (20 * 2**20 // len(filler))
    # The end is cut off, so a reader that went so far would give another message.
    path = write(f"{name}.gz", gzip.compress(text.encode(), 1)[:-99])
    with pytest.raises(InputError, match=f"{name}.gz{where}: no triple ends within .* 16 MiB"):
        read("ab", graph=path)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("g.ttl", lambda text: text.replace("\n", " ")),
        ("g.ttl", lambda text: "# Only a comment.\n" * 9000 + text),
        ("g.rdf", lambda text: converted("xml")(text).replace("\n", " ")),
        ("g.nt", lambda text: text.replace("\n", "\r")),
    ],
)
def test_the_limit_is_on_a_triple_and_not_on_a_line(
    read, write, content, monkeypatch, name, change
):
    monkeypatch.setattr(dumps, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(dumps, "MAX_TRIPLE_BYTES", 50_000)
    far = "".join(f'<http://x/s{n}> <http://x/p> "{n}" .\n' for n in range(4000))
    found = read("ab", graph=write(name, change(far + CLEAN)))
    assert content(found) == content(read("ab", graph=write("clean.nt", CLEAN)))


def test_anonymous_nodes_have_their_second_hop(read, write, content):
    nested = "@prefix : <http://x/> . :a :p [ :q 1, 2 ], _:s, :o . :o :r _:s . _:s :q [] ."
    flat = rdflib.Graph().parse(data=nested, format="turtle").serialize(format="nt")
    found = read("a", graph=write("g.ttl", nested))
    assert sorted(found.second[:, 2]) == [1, 1, 2]
    assert content(found) == content(read("a", graph=write("g.nt", flat)))


def test_blank_nodes_belong_to_their_file(read, write):
    files = [write(f"{item}.nt", f"<http://x/{item}> <http://x/p> _:b .\n") for item in "ab"]
    assert read("ab", graph=files).first[:, 2].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("mapped", "dumped"),
    [
        ("http://x/A%E2%80%93B", "http://x/A\u2013B"),
        ("http://x/A\u2013B", "http://x/A%e2%80%93B"),
        ("http://x/A\u2013B", r"http://x/A\u2013B"),
        ("http://x/Le\u0301on", "http://x/L\xe9on"),
        ("http://x/100%_Love", "http://x/100%25_Love"),
        ("<http://x/a>", "http://x/a"),
        ("wd:Q1", "http://www.wikidata.org/entity/Q1"),
        ("m.01", "http://rdf.freebase.com/ns/m.01"),
    ],
)
def test_spellings_of_an_entity_are_linked(read, write, mapped, dumped):
    graph = write("g.nt", f"<{dumped}> <http://x/p> <http://x/o> .\n")
    found = read("1", mapping=write("m.tsv", f"1\t{mapped}\n"), graph=graph)
    assert found.described().tolist() == ["1"]


def test_redirects_are_followed_to_their_end(read, write, content):
    moves = [("c", "step"), ("step", "a"), ("loop", "back"), ("back", "loop")]
    lines = [f"<http://x/{old}> {REDIRECTS} <http://x/{new}> .\n" for old, new in moves]
    lines.append('<http://x/c> <http://x/label> "of the redirect page" .\n')
    lines.append("<http://x/d> <http://www.w3.org/2002/07/owl#sameAs> <http://x/b> .\n")
    graph = write("g.nt", CLEAN + "".join(lines))
    found = read(["c", "d", "loop"], graph=graph)
    assert found.described().tolist() == found.notes["redirected"] == ["c", "d"]
    assert content(found)[1:] == content(read("ab", graph=graph))[1:]


@pytest.mark.parametrize("name", ["g.nt", "g.ttl"])
def test_memory_does_not_follow_the_dump(read, write, name):
    far = "".join(
        f'<http://x/s{n}> <http://x/p> _:b{n} .\n_:b{n} <http://x/p> "{n}" .\n'
        for n in range(15_000)
    )
    path = write(name, CLEAN + far)
    read("ab", graph=write("warm.nt", CLEAN))
    tracemalloc.start()
    read("ab", graph=path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(far)
