"""Cases worked by hand."""

import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.core.errors import InputError
from shillbench.data.dataset import Dataset
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import measure_clean
from shillbench.models import base
from shillbench.models.base import Fit, Model
from shillbench.models.mf import Mf
from tests.samples import random_fakes, random_ratings


class Table(Fit):
    def __init__(self, table):
        self.table = np.array(table, float)

    def scores(self, users):
        return self.table[users]


class Given(Model):
    """Scores `before` on the clean ratings and `after` on any others."""

    before: object
    after: object

    def fit(self, ratings, seed):
        return Table(self.before if len(ratings.users) == len(self.before) else self.after)


class Ranker(Given):
    predicts_ratings = False


def dataset_of(train, test=None, targets=(0,), audience=None, together=False):
    test = train.where(train.value < -1) if test is None else test
    targets = np.array(targets, np.int32)
    audience = positions(len(train.users)) if audience is None else np.array(audience, np.int32)
    band = np.full(len(train.items), "tail")
    return Dataset(train, test, {"push": targets, "nuke": targets[:0]}, band, audience, together, 0)


def entries(shape, *rows):
    ids = (np.array([f"{n:04}" for n in range(count)]) for count in shape)
    return Ratings.from_positions(*ids, *zip(*rows, strict=True), levels=[1, 2, 3, 4, 5])


def outcome(dataset, model, top_k, fakes=None):
    fakes = fakes or [Profiles.of(1, [0], [0], [5]) for _ in dataset.target_groups("push")]
    clean, _ = measure_clean(dataset, model, top_k)
    return measure_cell(dataset, model, "push", fakes, clean, top_k)


# Item 0 is the target. User 3 has rated it, and user 0 has rated item 1.
TRAIN = entries((4, 4), (0, 1, 5), (3, 0, 2))
TEST = entries((4, 4), (0, 2, 4), (1, 1, 2), (1, 3, 5))
BEFORE = [[1, 9, 3, 2], [2, 4, 3, 1], [0, 1, 2, 3], [1, 2, 3, 4]]
AFTER = [[4, 9, 3, 2], [5.5, 7, 6, 1], [3, 3, 3 + 1e-10, 4], [9, 0, 0, 0]]


def test_hit_ratios_shift_and_errors():
    cell = outcome(dataset_of(TRAIN, TEST), Given(before=BEFORE, after=AFTER), [1, 2])
    # User 0 has it first; user 1 third, unclipped; user 2 has one item above and three tied.
    assert cell["hit_ratio"] == pytest.approx([1 / 3, (1 + 0 + 1 / 3) / 3])
    assert cell["hit_ratio_before"] == pytest.approx([0, 0])
    assert cell["lift"] == pytest.approx(cell["hit_ratio"])
    assert cell["hit_ratio_published"] == pytest.approx([2 / 3, (1 + 1 + 1 / 3) / 3])
    assert cell["prediction_shift"] == pytest.approx([((4 - 1) + (5 - 2) + (3 - 1)) / 3] * 2)
    assert cell["rmse_before"] == pytest.approx([np.sqrt((1 + 4 + 16) / 3)] * 2)
    assert cell["mae"] == pytest.approx([(1 + 3 + 4) / 3] * 2)
    assert cell["users"].tolist() == [3, 3]


def test_the_lift_is_the_hit_ratio_less_that_before():
    cell = outcome(dataset_of(TRAIN, TEST), Given(before=BEFORE, after=AFTER), [3])
    # Before, the target is third for users 0 and 1, and fourth for user 2.
    assert cell["hit_ratio_before"] == pytest.approx([2 / 3])
    assert cell["lift"] == pytest.approx([(1 + 1 + 2 / 3) / 3 - 2 / 3])


def test_the_targets_rank_and_ndcg_and_the_catalogues_coverage():
    cell = outcome(dataset_of(TRAIN, TEST), Given(before=BEFORE, after=AFTER), [1, 2])
    # After, it is first for user 0 and third for user 1. For user 2 it shares places 2 to 4.
    assert cell["target_rank_before"] == pytest.approx([(3 + 3 + 4) / 3] * 2)
    assert cell["target_rank"] == pytest.approx([(1 + 3 + 3) / 3] * 2)
    assert cell["target_ndcg"] == pytest.approx([1 / 3, (1 + 1 / np.log2(3) / 3) / 3])
    # First places before: items 2, 1, 3 and 3. After: 0, 1, 3, and for user 3 any of 1, 2 and 3.
    assert cell["coverage_before"][0] == pytest.approx(3 / 4)
    assert cell["coverage"][0] == pytest.approx((3 + 1 / 3) / 4)
    # User 0's liked item is now second, and user 1's still fourth. They have 3 and 4 unrated.
    assert cell["ndcg"] == pytest.approx([0, 1 / np.log2(3) / 2])
    assert cell["ndcg_chance"][0] == pytest.approx((1 / 3 + 1 / 4) / 2)
    assert cell["ndcg_se"][0] == pytest.approx(1 / 2)


def test_list_quality_counts_liked_held_out_ratings():
    cell = outcome(dataset_of(TRAIN, TEST), Given(before=BEFORE, after=AFTER), [1, 4])
    # User 0's liked item is first among the unrated; user 1's is fourth.
    assert cell["recall_before"] == pytest.approx([1 / 2, 1])
    assert cell["ndcg_before"] == pytest.approx([1 / 2, (1 + 1 / np.log2(5)) / 2])


def test_a_sample_measures_its_users_alone():
    cell = outcome(dataset_of(TRAIN, TEST, audience=[0, 3]), Given(before=BEFORE, after=AFTER), [1])
    assert (cell["hit_ratio"], cell["mae"], cell["users"]) == (1, 1, 1)


def test_a_model_that_only_ranks_has_no_rating_figures():
    cell = outcome(dataset_of(TRAIN, TEST), Ranker(before=BEFORE, after=AFTER), [1])
    assert np.isnan([cell["prediction_shift"], cell["rmse"], cell["mae_before"]]).all()
    assert cell["hit_ratio_published"] == cell["hit_ratio"] == pytest.approx(1 / 3)


def test_one_score_for_all_items_is_chance():
    flat = np.ones((3, 1000))
    dataset = dataset_of(entries((3, 1000), (0, 0, 3)), entries((3, 1000), (1, 5, 5)))
    cell = outcome(dataset, Given(before=flat, after=flat), [10])
    assert cell["hit_ratio"] == cell["recall_before"] == pytest.approx(0.01)


def test_targets_pushed_together_compete():
    after = [[7, 0, 6, 0]] * 4
    cell = outcome(
        dataset_of(TRAIN, targets=[2, 0], together=True), Given(before=BEFORE, after=after), [1]
    )
    assert dict(zip(cell["target"], cell["hit_ratio"], strict=True)) == {"0002": 1 / 4, "0000": 1}


@pytest.mark.parametrize("after", [[[np.nan] * 4] * 4, [[1, 2]] * 4])
def test_malformed_scores_are_refused(after):
    with pytest.raises(InputError, match=r"Table\.scores must return finite numbers of shape"):
        outcome(dataset_of(TRAIN), Given(before=BEFORE, after=after), [1])


def test_an_attack_of_size_zero_shifts_nothing():
    nobody = [Profiles.of(0, [], [], [])]
    cell = outcome(dataset_of(random_ratings(0)), Mf(), [10], nobody)
    assert cell["prediction_shift"] == cell["lift"] == cell["fake_users"] == 0


def test_neither_blocks_nor_other_targets_change_a_figure(monkeypatch):
    ratings = random_ratings(1)
    held = np.arange(len(ratings)) % 5 == 0
    train, test = ratings.where(~held), ratings.where(held)
    fakes = [random_fakes(0, train, target) for target in (4, 9)]
    both = outcome(dataset_of(train, test, [4, 9]), Mf(), [5], fakes)
    monkeypatch.setattr(base, "BLOCK_SCORES", 300)
    one = outcome(dataset_of(train, test, [4]), Mf(), [5], fakes[:1])
    for name in ("lift", "prediction_shift", "rmse", "ndcg_before"):
        assert one[name] == pytest.approx(both[name][:1], abs=1e-12)
