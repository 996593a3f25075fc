"""The notebook's calls. tests/workflow/test_plug_in_jobs.py compares them with a real run."""

import numpy as np
import pandas as pd
import pytest

from shillbench.attacks.average import Average
from shillbench.core.errors import InputError
from shillbench.models.baseline import Baseline
from shillbench.notebook import Bench

SMALL = {"use": "demo", "generate": {"users": 60, "items": 50}}


@pytest.fixture(scope="module")
def bench():
    return Bench(SMALL, attacks={"flat": {"use": "average", "spread": 0}}, top_k=[1, 5])


def test_names_definitions_and_instances_agree(bench):
    ways = ["flat", {"use": "average", "spread": 0}, Average(spread=0)]
    first, *others = (bench.forge(attack, 0.1) for attack in ways)
    assert all(other.table().equals(first.table()) for other in others)
    outcome = bench.evaluate("baseline", first)
    assert outcome.equals(bench.evaluate(Baseline(), first))
    assert outcome["k"].tolist() == [1, 5] * 30


def test_the_intent_travels_with_the_profiles(bench):
    outcome = bench.evaluate("baseline", bench.forge("reverse_bandwagon", 0.2))
    assert set(outcome["intent"]) == {"nuke"}
    assert (outcome["prediction_shift"] < 0).all()


def test_a_definition_is_tuned_defended_and_controlled(bench):
    fakes = bench.forge("random", 0.1, {"use": "factual", "control": "popularity"}, hop=2)
    assert not fakes.table().equals(bench.forge("random", 0.1, "factual", hop=2).table())
    mf = {"use": "mf", "factors": 2, "defence": "rdma"}
    tuned = bench.evaluate(mf | {"tune": {"rate": [1e-9, 0.01]}}, fakes)
    assert tuned.equals(bench.evaluate(mf | {"rate": 0.01}, fakes))
    assert tuned["fakes_flagged"].notna().all()


def test_features_are_in_the_datasets_order(tmp_path):
    (tmp_path / "clicks.csv").write_text("user,item\na,z\nb,x\nb,y\nc,w\n")
    (tmp_path / "items.csv").write_text("id,genre\nz,noir\nx,noir\nq,noir\n")
    files = {"ratings": tmp_path / "clicks.csv", "attributes": tmp_path / "items.csv"}
    features = Bench(files, holdout=0, targets={"count": 1}).features("categorical")
    assert features.relatedness(np.array([3])).tolist() == [0, 1, 0, 1]


def test_mistakes_are_named(bench, tmp_path):
    (tmp_path / "clicks.csv").write_text("user,item\na,x\nb,x\nb,y\nc,z\n")
    clicks = Bench({"ratings": tmp_path / "clicks.csv"}, holdout=0, targets={"count": 1})
    for call, cause in [
        (lambda: bench.forge("averag", 0.1), "'averag' is not known"),
        (lambda: bench.forge(Average, 0.1), "a class as an instance"),
        (lambda: Bench(pd.DataFrame({"user": [1]})), "got a DataFrame. Give ratings as a file"),
        (lambda: bench.forge("average", 50), "sizes: expected"),
        (lambda: bench.forge("average", 0.1, "all", hop=3), "hop: 3 is not known"),
        (lambda: clicks.forge("average", 0.1, "all"), "has no graph"),
        (lambda: clicks.evaluate("mf", clicks.forge("random", 1)), "needs ratings"),
        (lambda: clicks.evaluate("als", bench.forge("random", 1)), "another Bench"),
        (lambda: Bench({"ratings": "not-there.csv"}), "there is no file not-there.csv"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
