import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.false_alarms import false_alarms, skewed
from shillbench.analysis.ranking import rank
from shillbench.analysis.statistics import holm
from tests.analysis.samples import ENDS, SEPARATE, TOGETHER, draws, means, paired, sample


def test_an_interval_depends_on_neither_row_order_nor_other_cells():
    own = sample(draws(12))
    others = [sample(draws(count, count), count, cell=f"b{count}") for count in (7, 12)]
    assert means(own[::-1], *others).head(1).equals(means(own))


@pytest.mark.parametrize(("count", "has_interval"), [(1, False), (4, False), (5, True)])
def test_an_interval_needs_five_measured_targets(count, has_interval):
    table = means(sample([*draws(count), np.nan]))
    assert table[ENDS].notna().all(axis=None) == has_interval
    assert table["lift"].item() == pytest.approx(draws(count).mean())


def test_a_target_that_two_repeats_drew_counts_once():
    first, second = draws(8), draws(8, 1)
    pooled = means(sample(first), sample(second, seed=1))
    assert pooled[["units", "lift"]].iloc[0].tolist() == pytest.approx(
        [8, np.mean([first, second])]
    )
    assert means(sample(first[:3]), sample(second[:3], seed=1))[ENDS].isna().all(axis=None)


def test_with_targets_together_the_interval_comes_from_the_repeats():
    repeats = [sample(draws(20, seed), seed) for seed in range(3)]
    expected = stats.ttest_1samp([own["lift"].mean() for own in repeats], 0).confidence_interval()
    low, high = means(*repeats, design=TOGETHER)[ENDS].iloc[0]
    assert expected.low - 0.05 < low < expected.low
    assert expected.high < high < expected.high + 0.05
    assert means(*repeats[:2], design=TOGETHER)[ENDS].isna().all(axis=None)


def test_the_paired_test_is_scipys():
    against = draws(15)
    values = against + draws(15, 1) / 10
    found, expected = paired(values, against), stats.ttest_rel(values, against)
    assert [found["t"], found["p_value"]] == pytest.approx(list(expected))
    assert [found["difference_low"], found["difference_high"]] == pytest.approx(
        list(expected.confidence_interval())
    )
    assert found["effect_size"] == pytest.approx(
        np.mean(values - against) / np.std(values - against, ddof=1)
    )
    assert (found["verdict"], paired(against, values)["verdict"]) == ("higher", "lower")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, 10])
def test_identical_samples_are_called_so(count):
    found = paired(draws(count), draws(count) + 1e-16)
    assert found.notna().all()
    assert (found["verdict"], found["p_value"], found["effect_size"]) == ("identical", 1, 0)


@pytest.mark.filterwarnings("error")
def test_a_difference_that_never_varies_is_no_nan():
    found = paired(draws(10) + 0.1, draws(10))
    assert (found["verdict"], found["p_value"]) == ("higher", 0)


def test_four_pairs_are_too_few():
    assert paired(draws(4) + 1, draws(4, 1))["verdict"] == "too_few"


def test_holm_by_hand():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)
    assert holm(np.array([0.7, 0.8])).tolist() == [1, 1]


def test_the_first_is_tested_against_every_other():
    base = draws(20)
    rows = pd.concat(
        [sample(base + 0.1, cell="a"), sample(base + draws(20, 1) / 100, cell="b")],
        ignore_index=True,
    )
    assert rank(rows, "cell", "lift", SEPARATE)[:3] == ("a", {}, "b")
    erratic = sample(base + np.resize([-1, 1], 20), cell="c")
    rows = pd.concat([rows, erratic], ignore_index=True)
    assert rank(rows, "cell", "lift", SEPARATE)[:3] == ("a", {"c": "unclear"}, "c")


def test_false_alarms_stay_near_five_percent_where_there_is_no_effect():
    rates = false_alarms(skewed, targets=30, families=500, seed=1)
    assert 0.035 < rates["single tests"] < 0.065
    assert 0.02 < rates["families"] < 0.075
