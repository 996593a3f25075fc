"""Katz and exclusivity against a search of every path, and a case worked by hand."""

import random
from collections import Counter

import numpy as np
import pytest

from shillbench.core.errors import InputError
from shillbench.graph.extract import extract
from shillbench.graph.features import Features
from shillbench.graph.neighbourhood import Neighbourhood
from shillbench.graph.relatedness.exclusivity import Exclusivity
from shillbench.graph.relatedness.katz import Katz
from shillbench.graph.settings import FeatureRules

RULES = FeatureRules(feature_filter=1)
ITEMS = [f"i{n}" for n in range(7)]
OF_KIND = {"all": {"genre", "p", "q"}, "categorical": {"genre"}, "factual": {"p", "q"}}
FILMS = """
@prefix : <http://x/> .
:a :director :lang ; :genre :noir ; :sequel :b .
:b :director :lang ; :genre :noir .
:c :genre :noir .
:d :director :wilder .
:lang :born :vienna . :wilder :born :vienna . :vienna :in :austria .
"""


def table(graph, items, measure, kind="all", hop=2):
    features = extract(graph, np.array(list(items)), RULES, kind, hop).under(measure)
    return np.array([features.relatedness(np.array([n])) for n in range(len(items))])


def random_triples(seed):
    """With hubs, parallel edges, loops, links between items, and an item without edges."""
    rng = random.Random(seed)
    nodes = [*ITEMS[:-1], *(f"t{n}" for n in range(rng.choice([2, 5, 12])))]
    tails = nodes + nodes[-2:] * rng.choice([0, 6])
    count = rng.choice([10, 20, 45])
    drawn = {
        (rng.choice(nodes), rng.choice(["genre", "p", "q"]), rng.choice(tails))
        for _ in range(count)
    }
    return sorted(drawn | {("i0", "genre", "t0"), ("i1", "p", "t0")})


def neighbourhood(triples):
    facts = {head: {(p, t) for h, p, t in triples if h == head} for head, _, _ in triples}
    of_item = {item: facts.get(item, set()) for item in ITEMS[:-1]}
    return Neighbourhood.of(of_item, facts, {item: {item} for item in of_item})


def by_definition(triples, items, measure, kind, hop):
    typed = [(h, p, t) for h, p, t in triples if p in OF_KIND[kind] and h != t]
    heads = {*items, *(t for h, _, t in typed if h in items and hop == 2)}
    edges = [edge for edge in typed if edge[0] in heads]
    leave, enter = Counter((h, p) for h, p, _ in edges), Counter((p, t) for _, p, t in edges)

    def paths(nodes, cost):
        yield nodes[-1], len(nodes) - 1, cost
        for h, p, t in edges if len(nodes) <= 2 * hop else []:
            for here, there in ((h, t), (t, h)):
                if here == nodes[-1] and there not in nodes:
                    yield from paths([*nodes, there], cost + leave[h, p] + enter[p, t] - 1)

    def related(every, item):
        best = sorted((length, cost) for end, length, cost in every if end == item)[: measure.paths]
        if best == [(0, 0)]:
            return len(every) > 1
        weighted = isinstance(measure, Exclusivity)
        return sum(measure.alpha**n / (cost if weighted else 1) for n, cost in best) / measure.paths

    return [
        [related(every, item) for item in items] for every in (list(paths([s], 0)) for s in items)
    ]


@pytest.mark.parametrize("seed", range(40))
def test_both_equal_a_search_of_every_path(seed):
    triples, rng = random_triples(seed), random.Random(seed)
    graph, items = neighbourhood(triples), ITEMS if seed % 3 else [*ITEMS[:3], ITEMS[-1]]
    for kind in OF_KIND:
        for hop in (1, 2):
            settings = {"alpha": rng.choice([0.25, 0.9]), "paths": rng.choice([1, 3, 10, 100])}
            for measure in (Katz(**settings), Exclusivity(**settings)):
                expected = np.array(by_definition(triples, items, measure, kind, hop), float)
                assert table(graph, items, measure, kind, hop) == pytest.approx(expected, rel=1e-12)


def test_a_case_worked_by_hand(read, write):
    """1 / exclusivity is 1 for sequel and d's director, 2 for lang and vienna, and 3 for noir."""
    graph = read("abcd", graph=write("films.ttl", FILMS))
    # a-b; a-lang-b; a-noir-b. Then a-noir-c; a-b-noir-c; a-lang-b-noir-c.
    # Last a-lang-vienna-wilder-d.
    expected = {
        (Katz, 1): [1 / 4 + 2 / 16, 1 / 16, 0],
        (Katz, 2): [1 / 4 + 2 / 16, 1 / 16 + 1 / 64 + 1 / 256, 1 / 256],
        (Exclusivity, 1): [1 / 4 + 1 / 16 / 4 + 1 / 16 / 6, 1 / 16 / 6, 0],
        (Exclusivity, 2): [
            1 / 4 + 1 / 16 / 4 + 1 / 16 / 6,
            1 / 16 / 6 + 1 / 64 / 7 + 1 / 256 / 10,
            1 / 256 / 7,
        ],
    }
    for (measure, hop), sums in expected.items():
        assert table(graph, "abcd", measure(), hop=hop)[0] == pytest.approx(
            [1, *np.divide(sums, 10)]
        )
    # Of the two paths of two edges, the one through the director is the more exclusive.
    assert table(graph, "abcd", Exclusivity(paths=2))[0, 1] == pytest.approx((1 / 4 + 1 / 64) / 2)


@pytest.mark.parametrize("measure", [Katz(paths=3), Exclusivity(paths=3)])
def test_no_order_and_no_name_changes_a_bit(read, write, measure):
    results = []
    for seed in range(4):
        rng, triples = random.Random(seed), random_triples(5)
        rng.shuffle(triples)
        names = {f"t{n}": f"_:b{new}" for n, new in enumerate(rng.sample(range(12), 12))}
        lines = (" ".join(names.get(t, f"<http://x/{t}>") for t in triple) for triple in triples)
        graph = read(ITEMS, graph=write("g.nt", " .\n".join([*lines, ""])))
        results.append(table(graph, ITEMS, measure))
    assert len(np.unique(results[0])) > 3
    assert all(np.array_equal(result, results[0].T) for result in results)


def test_items_and_entities_need_not_be_one_to_one(read, write):
    """1 and 2 are editions of a, and 3 is both c and d."""
    mapping = "".join(f"{n}\thttp://x/{e}\n" for n, e in zip("12334", "aacdb", strict=True))
    graph = read("1234", graph=write("films.ttl", FILMS), mapping=write("m.csv", mapping))
    related = table(graph, "1234", Exclusivity(), hop=1)
    assert related[0] == pytest.approx([1, 1, 1 / 960, (1 / 4 + 1 / 64 + 1 / 96) / 10])
    assert related[1].tolist() == related[0].tolist()


def test_equal_values_in_two_columns_are_no_link(read, write):
    graph = read("123", attributes=write("t.csv", "id,new,cheap\n1,yes,no\n2,no,yes\n3,yes,\n"))
    assert table(graph, "123", Katz(), hop=1)[0].tolist() == [1, 0, 1 / 160]


def test_the_filter_keeps_no_edge_from_a_path(read, write, tmp_path):
    read("abcd", graph=write("films.ttl", FILMS)).save(tmp_path / "graph.npz")
    graph, strict = Neighbourhood.load(tmp_path / "graph.npz"), FeatureRules(feature_filter=0.4)
    extract(graph, graph.items, strict, "all", 2).save(tmp_path / "features.npz")
    features = Features.load(tmp_path / "features.npz")
    assert features.covered.tolist() == [1, 1, 1, 0]
    assert features.under(Katz()).covered.all()
    assert features.under(Katz()).relatedness(np.array([3]))[0] == 1 / 2560


def test_a_skipped_second_hop_is_refused(read, write):
    graph = read("abcd", graph=write("films.ttl", FILMS), second_hop_from=2)
    features = [
        extract(graph, graph.items, FeatureRules(feature_filter=0.5), "all", n) for n in (1, 2)
    ]
    assert features[0].under(Katz()).relatedness(np.array([0]))[2] == 1 / 160
    with pytest.raises(InputError, match="Remove the dataset's `second_hop_from`"):
        features[1].under(Katz()).relatedness(np.array([0]))
