"""The search for the fewest accounts, against a sweep of every count."""

import numpy as np
import pandas as pd
import pytest

from shillbench.analysis.accounts import fewest, median_target
from shillbench.attacks.love_hate import LoveHate
from shillbench.attacks.shared.forge import forge_counts
from shillbench.config import variants
from shillbench.config.recipe import assemble
from shillbench.evaluation.clean import measure_clean
from shillbench.evaluation.search import AccountSearch, Search
from shillbench.notebook import Bench

CEILING, REACH = 30, 0.3


def finished(hit_ratio, least=1, start=1, ceiling=1000):
    search = Search(0.5, least, start, ceiling, {0: hit_ratio(0)})
    while count := search.next_count():
        assert least <= count <= ceiling and count not in search.tried
        search.tried[count] = hit_ratio(count)
    return search


@pytest.mark.parametrize(("least", "start"), [(1, 1), (1, 15), (40, 15)])
def test_a_rising_hit_ratio_is_located_to_within_a_fifth(least, start):
    for needed in range(least, 1003):
        search = finished(lambda count, needed=needed: float(count >= needed), least, start)
        assert needed <= search.found <= 1.2 * needed if needed <= 1000 else search.found is None
        assert search.is_steady() and len(search.tried) <= 15


def test_the_edges_of_a_search():
    assert finished(lambda count: 1.0).found == 0
    assert finished(lambda count: 0.0, least=1001).tried == {0: 0.0}
    assert finished(lambda count: float(6 <= count <= 9)).found == 6
    caught = finished(lambda count: 0.4 * (count == 8))
    assert (caught.found, caught.is_steady()) == (None, False)


@pytest.mark.parametrize("name", ["baseline", "capped"])
def test_the_search_agrees_with_a_sweep_of_every_count(name):
    small = {"use": "demo", "generate": {"users": 60, "items": 120}}
    models = {"capped": {"use": "baseline", "defence": "cap"}}
    bench = Bench(small, targets={"count": 6, "bands": ["head", "tail"]}, models=models)
    model = assemble(variants.model(bench.config, name))
    sweep = np.column_stack(
        [
            bench.evaluate(model, bench.forge("love_hate", f"{count} accounts"))["hit_ratio"]
            for count in range(CEILING + 1)
        ]
    )
    found = AccountSearch(
        bench.dataset,
        model,
        lambda dataset, counts: forge_counts(dataset, LoveHate(), counts)[0],
        measure_clean(bench.dataset, model, [10])[0],
        *(10, REACH, CEILING, False),
    ).run({})
    least = (sweep >= REACH).argmax(axis=1)
    assert found["reached"].all() and len(set(least)) > 2
    assert (least <= found["accounts"]).all() and (found["accounts"] <= 1.2 * least).all()
    assert found["hit_ratio"].tolist() == sweep[range(6), found["accounts"]].tolist()
    if name == "capped":
        assert found["guaranteed"].max() > 1 and (found["guaranteed"] <= least).all()
        whole = Bench(small, targets={"items": found["target"].tolist()}, holdout=0)
        for n, count in enumerate(found["guaranteed"].astype(int)):
            below, at = (
                whole.evaluate(model, whole.forge("love_hate", f"{own} accounts"))[
                    "hit_ratio_bound"
                ][n]
                for own in (max(count - 1, 0), count)
            )
            assert at >= REACH and (below < REACH or count == 0)


def test_the_best_attack_counts_and_medians_allow_for_more_than():
    rows = pd.DataFrame(
        [
            ("a", "weak", 100, 0, 0.05),
            ("a", "strong", 20, 1, 0.11),
            ("b", "weak", 100, 0, 0.02),
            ("b", "strong", 100, 0, 0.01),
            ("c", "weak", 100, 0, 0.0),
        ],
        columns=["target", "attack", "accounts", "reached", "hit_ratio"],
    )
    same = dict.fromkeys(["dataset", "model", "feature_type", "band", "noticed_by"], "")
    same |= dict.fromkeys(["hop", "k", "target_ratings", "hit_ratio_before", "guaranteed"], 0)
    best = fewest(rows.assign(**same, steady=1, refits=1))
    assert best[["accounts", "attack", "reached"]].to_numpy().tolist() == [
        [20, "strong", True],
        [100, "weak", False],
        [100, "", False],
    ]
    assert not median_target(best)["reached"]
    assert median_target(best[:2])["accounts"] == 20
