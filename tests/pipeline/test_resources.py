import sys
from operator import sub
from types import SimpleNamespace

import pytest

from shillbench.config.plan import Plan
from shillbench.data.prepare import prepare
from shillbench.data.settings import Targets
from shillbench.models.base import Needs
from shillbench.models.baseline import Baseline
from shillbench.pipeline.resources import JobResources
from tests.samples import random_ratings

DAY = 24 * 60


class Inputs(list):
    dataset = "not-made-yet.npz"


def submission(model, ratings, batch=10, attempt=1, items=20_000, **config):
    """How many cells of 50 targets go in one submission, and the minutes that it asks for."""
    big = {"use": "demo", "generate": {"users": 10**5, "items": items, "ratings": ratings}}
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
    # docs/results/speed.md has 130 s for 9 fits, and 50 targets take 60.
    measured = 130 / 9 * 60 / 60
    assert cells == 1 and 2 * measured < minutes < 6 * measured


def test_generating_a_dataset_asks_for_memory_by_its_size():
    big = {"use": "demo", "generate": {"users": 500_000, "items": 50_000, "ratings": 25 * 10**6}}
    needs = JobResources(Plan.of({"datasets": {"big": big}, "sweep": {"datasets": ["big"]}}), len)
    # docs/results/speed.md has a peak of 1,142 MB.
    assert needs.memory("source")(SimpleNamespace(dataset="big"), Inputs(), 1) > 3 * 1142


def test_a_cap_adds_its_time_to_a_detectors():
    def minutes(*defence):
        mine = {"use": "mf", "defence": list(defence)}
        return submission("mine", 10**6, 1, models={"mine": mine})[1]

    added = 60 * 2 / 60  # 50 targets take 60 fits, and the cap adds 2 s to each.
    assert minutes("guard", "cap") - minutes("guard") >= added
    assert minutes("cap") - minutes() >= added


def test_the_time_of_ease_grows_with_the_cube_of_the_items_up_to_its_limit():
    small, large, refused = (submission("ease", 10**6, items=n) for n in (2000, 20_000, 30_000))
    assert small[0] == refused[0] == 10 and refused[1] <= small[1]
    assert large[0] == 1 and large[1] > 60 * 0.4 * (20_000 / 2626) ** 3 / 60


class Hungry(Baseline):
    cpus: int = 1
    cards: int = 0

    def needs(self, users, items):
        return Needs(self.cpus, users + items**2, self.cards)


JOB = SimpleNamespace(dataset="small", model="mine")


def resources_of(model):
    small = {"use": "demo", "generate": {"users": 100, "items": 30, "ratings": 1000}}
    sweep = {"datasets": ["small"], "models": ["mine"]}
    plan = Plan.of({"datasets": {"small": small}, "models": {"mine": model}, "sweep": sweep})
    return JobResources(plan, lambda group: 10)


@pytest.mark.parametrize("script", ["tune", "clean", "cell"])
def test_a_models_memory_follows_the_size_of_the_dataset_once_that_is_made(script, tmp_path):
    inputs = Inputs()
    inputs.dataset = tmp_path / "dataset.npz"

    def extra():
        both = (resources_of({"use": use}) for use in (f"{__name__}:Hungry", "baseline"))
        return sub(*(needs.memory(script)(JOB, inputs, 1) for needs in both))

    assert extra() == 100 + 30**2
    inputs.dataset.write_text("Damaged.")
    assert extra() == 100 + 30**2
    prepare(random_ratings(0, users=60, items=35), targets=Targets(count=1)).save(inputs.dataset)
    assert extra() == 60 + 35**2


@pytest.mark.parametrize(
    ("settings", "asked"),
    [
        ({}, (1, None, None, "cells")),
        ({"cpus": 4}, (4, 4, None, None)),
        ({"cards": 1}, (1, None, 1, None)),
    ],
)
def test_a_cell_asks_for_its_models_threads_and_gpus_and_then_goes_alone(settings, asked):
    needs = resources_of({"use": f"{__name__}:Hungry", "defence": "rdma", **settings})
    askers = needs.threads, needs.cpus(lambda: True), needs.gpus, needs.batch("cell")
    assert tuple(ask(JOB) for ask in askers) == asked
    assert needs.cpus(lambda: False)(JOB) is None


def test_a_tuned_model_asks_for_the_most_that_any_candidate_needs():
    program = {"use": "command", "run": [sys.executable, "{ratings}"]}
    grid = {"threads": [1, 3, 2], "memory_mb": [0, 50, 20], "gpus": [0, 2]}
    plain, needs = map(resources_of, [program, program | {"tune": grid}])
    assert (needs.threads(JOB), needs.gpus(JOB)) == (3, 2)
    for script in ("tune", "cell"):
        assert sub(*(each.memory(script)(JOB, Inputs(), 1) for each in (needs, plain))) == 50


def test_a_command_declares_its_needs_in_its_settings():
    program = {"use": "command", "run": [sys.executable, "{ratings}"]}
    plain, needs = map(
        resources_of, [program, program | {"threads": 3, "memory_mb": 50, "gpus": 2}]
    )
    assert (needs.threads(JOB), needs.gpus(JOB)) == (3, 2)
    assert sub(*(each.memory("cell")(JOB, Inputs(), 1) for each in (needs, plain))) == 50
