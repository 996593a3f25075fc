import gzip

import pandas as pd
import pytest

from shillbench.core.errors import InputError
from shillbench.graph.extract import extract
from shillbench.graph.settings import FeatureRules

TRIPLES = [(0, 0, 10), (1, 0, 10), (1, 1, 11), (2, 1, 11), (10, 2, 12), (9, 0, 10)]


def rows(pattern, triples=TRIPLES):
    return "".join(pattern.format(h=h, r=r, t=t) + "\n" for h, r, t in triples)


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        ("kg_final.txt", rows("{h} {r} {t}"), {}),
        ("kg.txt.gz", gzip.compress(rows("{h}\t{r}\t{t}").encode(), mtime=0), {}),
        ("kg.csv", "Our graph\n\ntail,head,relation,note\n" + rows("{t},{h},{r},x"), {}),
        ("kg.tsv", "from\tby\tto\n" + rows("{h}\t{r}\t{t}"), {}),
        (
            "train2id.txt",
            "6\n" + rows("{h} {t} {r}"),
            {"graph_columns": ["head", "tail", "relation"]},
        ),
    ],
)
def test_without_a_mapping_item_ids_are_entities(read, write, content, name, text, settings):
    graph = read("0123", graph=write(name, text), mapping=[], **settings)
    mapped = write("m.tsv", "0 m.0\n1 m.1\n2 m.2\n")
    expected = read("0123", graph=write("g.kg", rows("m.{h}\t{r}\tm.{t}")), mapping=mapped)
    assert content(graph) == content(expected)
    rules = FeatureRules(predicates={"categorical": [0, 2]})
    assert extract(graph, graph.items, rules, "categorical", 2).count.tolist() == [2, 2, 0]


def test_a_table_with_the_relation_last_is_not_misread(read, write):
    path = write("train.dat", rows("{h}\t{t}\t{r}", [(n, n % 2, 50 + n) for n in range(20)]))
    with pytest.raises(InputError, match=r"20 values .* only 2.*`graph_columns"):
        read("01", graph=path, mapping=[])
    as_written = read("01", graph=path, mapping=[], graph_columns=["head", "relation", "tail"])
    assert as_written.predicates.tolist() == ["50", "51"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m.1 genre m.5\nm.2 genre m.5\n", "no head is a rated item.*'m.1'.*`mapping`"),
        ("<http://x/1> <http://x/p> <http://x/o> .\n", r"line 1: .* end its name in \.nt"),
        ("1 0 5\n2 0 5 6\n3 0 5\n", "line 2: expected a head"),
    ],
)
def test_other_tables_are_refused(read, write, text, message):
    with pytest.raises(InputError, match=message):
        read("12", graph=write("kg.txt", text), mapping=[])


@pytest.mark.parametrize("head", ["\uff11", "1.0", "\uff11\uff10", "10.0"])
@pytest.mark.parametrize("is_mapped", [False, True])
def test_one_row_with_another_spelling_of_its_head_is_not_dropped(read, write, head, is_mapped):
    path = write("kg.txt", rows("{h} {r} {t}", [*TRIPLES, (head, 1, 13)]))
    mapping = write("m.tsv", "0 0\n1 1\n2 2\n") if is_mapped else []
    with pytest.raises(InputError, match=r"line 7: .*'10?'"):
        read("012", graph=path, mapping=mapping)


def test_spreadsheets_hold_triples_and_attributes(read, write, content, tmp_path):
    path = str(tmp_path / "sheet.xlsx")
    pd.DataFrame(TRIPLES).to_excel(path, header=False, index=False, startcol=1)
    text = write("kg.txt", rows("{h} {r} {t}"))
    for key, rest in {"graph": {}, "attributes": {"attribute_columns": ["id", "a", "b"]}}.items():
        sheet, plain = (read("012", mapping=[], **{key: file}, **rest) for file in (path, text))
        assert content(sheet) == content(plain)
        assert len(sheet.first) >= 4
