import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import rdflib
from rdflib.namespace import DCTERMS, OWL, RDF, RDFS, SKOS

from shillbench.core.errors import InputError
from shillbench.graph.coverage import coverage, coverage_lines
from shillbench.graph.extract import Extraction, extract
from shillbench.graph.features import Features
from shillbench.graph.neighbourhood import Neighbourhood
from shillbench.graph.settings import FeatureRules, Predicates
from tests.samples import real

X = rdflib.Namespace("http://x/")
TYPES = {
    "categorical": {DCTERMS.subject, SKOS.broader},
    "ontological": {RDF.type, RDFS.subClassOf, OWL.equivalentClass},
    "factual": {X.p, X.q, X.title},
}
TYPES["all"] = set.union(*TYPES.values())
ITEMS = [f"i{n:02}" for n in range(30)]
FILMS = """
@prefix : <http://x/> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:a dct:subject :noir, :old ; :director :lang ; :title "A" ; owl:sameAs :z .
:b dct:subject :noir ; :director :lang ; :title "B" ; owl:sameAs :z .
:c dct:subject :old ; :title "C" .
:noir skos:broader :crime, :dark ; :label "Noir" .
:lang :born :vienna ; dct:subject :exiles ; owl:sameAs :y .
:vienna :in :austria .
"""
ABCD = np.array(list("abcd"))


@pytest.fixture
def films(read, write):
    return read("abcd", graph=write("films.ttl", FILMS))


def random_graph(seed):
    rng, graph = random.Random(seed), rdflib.Graph()
    things = [X[f"t{n}"] for n in range(8)] + [rdflib.BNode(), X.i00, rdflib.Literal("one")]
    predicates = sorted(TYPES["all"] - {X.title} | {OWL.sameAs})
    for subject in [X[item] for item in ITEMS[:-3]] + things[:-2]:
        graph.add((subject, X.title, rdflib.Literal(subject)))
        for _ in range(rng.randrange(12)):
            graph.add((subject, rng.choice(predicates), rng.choice(things)))
    return graph


def spelled_out(graph, kind, hop, threshold):
    """Each item's features, straight from the definition."""
    first = [{f for f in graph.predicate_objects(X[i]) if f[0] in TYPES[kind]} for i in ITEMS]
    holders = Counter(feature for held in first for feature in held)
    kept = set()
    for (predicate, value), count in holders.items():
        uses = [n for (p, _), n in holders.items() if p == predicate]
        lacking = Fraction(len(ITEMS) - count, len(ITEMS))
        if lacking <= threshold and Fraction(len(uses), sum(uses)) <= threshold:
            kept.add((predicate, value))
    chains = {
        f: {(*f, *on) for on in graph.predicate_objects(f[1]) if on[0] in TYPES[kind] and hop == 2}
        for f in kept
    }
    return [(held & kept).union(*(chains[f] for f in held & kept)) for held in first]


@pytest.mark.parametrize("threshold", ["0.9974", "0.9", "1"])
@pytest.mark.parametrize("seed", range(4))
def test_features_equal_their_definition(read, write, seed, threshold):
    graph = random_graph(seed)
    found = read(ITEMS, graph=write("g.ttl", graph.serialize(format="turtle")))
    extraction = Extraction(found, np.array(ITEMS), FeatureRules(feature_filter=threshold))
    for kind in TYPES:
        for hop in (1, 2):
            sets = spelled_out(graph, kind, hop, Fraction(threshold))
            cosine = np.array(
                [[len(a & b) / max(len(a) * len(b), 1) ** 0.5 for b in sets] for a in sets]
            )
            features = extraction.features(kind, hop)
            assert features.kept == len(set().union(*sets))
            assert features.count.tolist() == list(map(len, sets))
            for targets in ([0], [5], [29], [3, 1, 28]):
                expected = cosine[targets].mean(axis=0)
                assert features.relatedness(np.array(targets)) == pytest.approx(expected)


def test_row_order_and_blank_labels_change_nothing(read, write, content):
    results = []
    for seed in range(3):  # rdflib labels the blank node anew each time.
        lines = random_graph(0).serialize(format="nt").splitlines(keepends=True)
        lines += lines[:20]
        random.Random(seed).shuffle(lines)
        results.append(content(read(ITEMS, graph=write("g.nt", "".join(lines)))))
    assert results[0] == results[1] == results[2]


def test_a_case_worked_by_hand(films):
    counts = coverage(films, ABCD, FeatureRules())
    table = {
        (row["feature_type"], row["hop"]): (
            row["features_found"],
            row["features_kept"],
            row["items_covered"],
        )
        for row in counts["features"]
    }
    assert table == {
        ("categorical", 1): (2, 2, 3),
        ("categorical", 2): (4, 4, 3),
        ("ontological", 1): (0, 0, 0),
        ("ontological", 2): (0, 0, 0),
        ("factual", 1): (4, 1, 2),  # The three titles are distinct.
        ("factual", 2): (5, 2, 2),
        ("all", 1): (6, 3, 3),
        ("all", 2): (11, 8, 3),  # With the two mixed chains.
    }
    assert coverage_lines(counts)[:2] == [
        "Of 4 items, 4 are linked and 3 described (0 through a redirect).",
        "categorical: 3 items, 2 of 2 features kept; the second hop adds 2.",
    ]
    related = extract(films, ABCD, FeatureRules(), "categorical", 2).relatedness(np.array([0]))
    assert related == pytest.approx([1, 3 / 12**0.5, 1 / 2, 0])


def test_the_filter_is_exact_at_its_border():
    items = np.array([f"{n:04}" for n in range(5000)])
    facts = {i: {("p", "thirteen" if int(i) < 13 else "twelve")} for i in items[:25].tolist()}
    features = extract(Neighbourhood.of(facts, {}), items, FeatureRules(), "all", 1)
    assert (features.found, features.kept, features.covered.sum()) == (2, 1, 13)


def test_the_filter_counts_only_the_catalogue(films):
    with pytest.raises(InputError, match=r"drops all 2 factual.*feature_filter"):
        extract(films, np.array(["b", "d"]), FeatureRules(), "factual", 1)


def test_equal_cosines_are_equal_floats():
    target = {("p", str(n)) for n in range(7)}
    facts = {"0": target}
    for shared in range(1, 8):
        own = {("p", f"{shared}-{n}") for n in range(3 * shared**2 - shared)}
        facts[str(shared)] = set(sorted(target)[:shared]) | own
    graph = Neighbourhood.of(facts, {})
    features = extract(graph, graph.items, FeatureRules(feature_filter=1), "all", 1)
    assert len(set(features.relatedness(np.array([0]))[1:])) == 1


@pytest.mark.parametrize("kind", ["categorical", "ontological", "noisy"])
@pytest.mark.parametrize(
    ("name", "nearest"),
    [("http://x/Director", "http://x/director"), ("born", "http://x/born"), ("dct:subjet", "dct")],
)
def test_a_listed_predicate_must_be_in_the_graph(films, kind, name, nearest):
    rules = FeatureRules(predicates={kind: ["http://x/title", name]})
    with pytest.raises(InputError, match=f"predicates.{kind}: '{name}' matches no.*: {nearest}"):
        coverage(films, ABCD, rules)


def test_a_copy_of_the_default_predicates_may_be_extended(films):
    lists = Predicates().model_dump()
    lists["ontological"] += [
        "http://x/director",
        "http://x/born",
        "http://www.wikidata.org/prop/direct/P31",
    ]
    features = extract(films, ABCD, FeatureRules(predicates=lists), "ontological", 2)
    assert features.count.tolist() == [2, 2, 0, 0]


def test_an_empty_type_names_the_predicates_and_the_settings(films):
    with pytest.raises(InputError) as error:
        extract(films, ABCD, FeatureRules(), "ontological", 1)
    for part in ("dcterms:subject (4)", "predicates.ontological", "lacks: [ontological]"):
        assert part in str(error.value)


@pytest.mark.parametrize("name", ["http://x/director", "<http://x/director>"])
def test_predicate_lists_are_settings(films, name):
    rules = FeatureRules(predicates={"ontological": name})
    assert extract(films, ABCD, rules, "ontological", 1).covered.tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["dcterm:subject"], "'dcterm:subject' .* prefix is not known"),
        (["rdf:type"], "both categorical and"),
    ],
)
def test_faulty_predicate_lists_are_refused(films, names, message):
    with pytest.raises(InputError, match=message):
        extract(films, ABCD, FeatureRules(predicates={"categorical": names}), "all", 1)


@pytest.mark.parametrize(
    ("predicate", "kind"),
    [
        ("http://www.wikidata.org/prop/direct/P31", "ontological"),
        ("http://www.wikidata.org/prop/direct/P136", "categorical"),
        ("http://www.wikidata.org/prop/direct/P57", "factual"),
        ("http://rdf.freebase.com/ns/film.film.genre", "categorical"),
        ("http://dbpedia.org/ontology/thumbnail", "noisy"),
        ("http://xmlns.com/foaf/0.1/depiction", "noisy"),
        ("http://xmlns.com/foaf/0.1/isPrimaryTopicOf", "noisy"),
        ("http://www.w3.org/ns/prov#wasDerivedFrom", "noisy"),
    ],
)
def test_default_types(read, write, predicate, kind):
    graph = read("a", graph=write("g.nt", f"<http://x/a> <{predicate}> <http://x/o> .\n"))
    assert coverage(graph, ABCD, FeatureRules())["predicates"][0]["feature_type"] == kind


def test_skipping_rare_objects_changes_nothing_or_is_refused(read, write):
    path, items = write("g.nt", random_graph(1).serialize(format="nt")), np.array(ITEMS)
    whole, pruned = read(ITEMS, graph=path), read(ITEMS, graph=path, second_hop_from=12)
    strict = FeatureRules(feature_filter=0.6)
    assert len(pruned.second) < len(whole.second)
    assert coverage(pruned, items, strict) == coverage(whole, items, strict)
    with pytest.raises(InputError, match=r"second_hop_from: 12 .* Set it to 3 or less"):
        extract(pruned, items, FeatureRules(feature_filter=0.9), "all", 2)


@pytest.mark.parametrize(("kind", "hop"), [("all", 3), ("noisy", 1)])
def test_an_unknown_type_or_hop_is_refused(films, kind, hop):
    with pytest.raises(InputError, match="is not known"):
        extract(films, ABCD, FeatureRules(), kind, hop)


def test_files_hold_everything(films, content, tmp_path):
    films.save(tmp_path / "graph.npz")
    loaded = Neighbourhood.load(tmp_path / "graph.npz")
    assert (content(loaded), loaded.notes) == (content(films), films.notes)
    assert loaded.described().tolist() == ["a", "b", "c"]
    extract(loaded, ABCD, FeatureRules(), "all", 2).save(tmp_path / "features.npz")
    features = Features.load(tmp_path / "features.npz")
    assert (features.found, features.kept, features.count.tolist()) == (11, 8, [8, 7, 1, 0])


def test_yahoo_movies_with_dbpedia(read):
    lines = [real(f"yahoo_23MB/{name}set.tsv").read_text() for name in ("training", "test")]
    items = sorted({line.split("\t")[1] for line in "".join(lines).splitlines()})
    graph = read(
        items,
        mapping=str(real("yahoo_23MB/mappingLinkedData.tsv")),
        graph=[str(real("dbpedia/films.nt.gz")), str(real("dbpedia/ontology.ttl"))],
    )
    counts = coverage(graph, np.array(items), FeatureRules())
    added = {row["feature_type"]: row["added_by_second_hop"] for row in counts["features"]}
    assert (counts["items"], counts["described"], counts["unreadable_lines"]) == (2626, 2247, 0)
    assert added["categorical"] == 0 < added["ontological"] < added["factual"] < added["all"]
