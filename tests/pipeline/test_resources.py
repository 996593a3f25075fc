from types import SimpleNamespace

import pytest

from shillbench.config.plan import Plan
from shillbench.pipeline.resources import JobResources

DAY = 24 * 60


class Inputs(list):
    dataset = "not-made-yet.npz"


def submission(model, ratings, batch=10, attempt=1, **config):
    """How many cells of 50 targets go in one submission, and the minutes that it asks for."""
    big = {"use": "demo", "generate": {"users": 10**5, "items": 20_000, "ratings": ratings}}
    sweep = {"datasets": ["big"], "models": [model]}
    plan = Plan.of({"datasets": {"big": big}, "sweep": sweep, "targets": {"count": 50}, **config})
    needs, job = (
        JobResources(plan, lambda group: batch),
        SimpleNamespace(dataset="big", model=model),
    )
    cells = batch if needs.batch("cell")(job) else 1
    return cells, cells * needs.minutes("cell")(job, Inputs(), attempt)


@pytest.mark.parametrize("model", ["mf", "chiron", "user_knn", "bpr"])
@pytest.mark.parametrize("ratings", [10**5, 5 * 10**6, 10**8])
@pytest.mark.parametrize("batch", [1, 10, 1000])
def test_no_submission_asks_for_more_than_a_day(model, ratings, batch):
    for attempt in (1, 2, 3):
        assert 0 < submission(model, ratings, batch, attempt)[1] <= DAY


def test_short_cells_are_batched_and_long_ones_go_alone_with_the_time_they_need():
    assert submission("mf", 10**5)[0] == 10
    cells, minutes = submission("chiron", 5 * 10**6, sample_users=2000)
    measured = 381 / 16 * 60 / 60  # docs/speed.md has 381 s for 16 fits, and 50 targets take 60.
    assert cells == 1 and 2 * measured < minutes < 6 * measured
