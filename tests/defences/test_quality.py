from dataclasses import replace

import numpy as np
import pytest

from shillbench.attacks.random import Random
from shillbench.attacks.shared.forge import forge
from shillbench.core.storage import read_parquet, write_parquet
from shillbench.defences.popularity import Popularity
from shillbench.defences.rdma import Rdma
from shillbench.evaluation.detection import Quality, measure_detection


def test_by_hand():
    scores, is_fake = np.array([4, 3, 2, 2, -np.inf]), np.array([1, 0, 1, 0, 0], bool)
    assert Quality.of(scores, is_fake, 2) == pytest.approx(
        (2.5 / 4, (1 + 2 / 4) / 2, 1 / 2, 1 / 3, 1 / 2, 1 / 2)
    )


def test_precision_and_f1():
    quality = Quality.of(np.array([9, 9, 9, 9, 0]), np.array([1, 0, 0, 0, 1], bool), 5)
    assert (quality.precision, quality.recall, quality.f1) == pytest.approx((1 / 4, 1 / 2, 1 / 3))


def test_equal_scores_are_no_better_than_chance():
    assert Quality.of(np.zeros(10), np.arange(10) >= 8, 0) == pytest.approx(
        (0.5, 0.2, 0, 0, np.nan, 0), nan_ok=True
    )


def test_users_with_no_training_rating_do_not_raise_the_auc():
    scores = np.array([-np.inf] * 4 + [0] * 6)
    assert Quality.of(scores, np.arange(10) >= 8, 0).auc == 0.5


def test_without_fakes_only_false_positives_are_measured():
    quality = Quality.of(np.arange(4.0), np.zeros(4, bool), 2)
    assert quality == pytest.approx((np.nan, np.nan, np.nan, 0.25, 0, np.nan), nan_ok=True)


@pytest.mark.parametrize("together", [False, True])
def test_one_row_for_each_detector_and_target(demo, together):
    dataset = replace(demo, together=together)
    fakes = forge(dataset, Random(), 0.05)[0]
    table = measure_detection(dataset, {"a": Popularity(), "b": Rdma()}, "push", fakes)
    assert table["detector"].tolist() == list("aaabbb")
    assert table["target"].tolist() == demo.train.items[demo.targets["push"]].tolist() * 2
    scores = Rdma().screen(demo.train.joined(fakes[-1]))
    assert table["auc"][-1] == pytest.approx(np.mean(scores[600:, None] > scores[:600]))


def test_no_detector_gives_an_empty_table(demo, tmp_path):
    table = measure_detection(demo, {}, "push", [])
    write_parquet(tmp_path / "table.parquet", table)
    stored = read_parquet(tmp_path / "table.parquet")
    assert list(stored) == ["detector", "target", *Quality._fields]
    assert not any(map(len, stored.values()))
