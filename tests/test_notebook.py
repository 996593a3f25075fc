"""The notebook's calls. tests/workflow/test_plug_in_jobs.py compares them with a real run."""

import numpy as np
import pandas as pd
import pytest

from shillbench.attacks.average import Average
from shillbench.core.errors import InputError
from shillbench.defences.base import Detector
from shillbench.defences.burst import Burst
from shillbench.defences.cap import Cap
from shillbench.defences.rdma import Rdma
from shillbench.defences.shared.defended import defend
from shillbench.defences.shared.limited import Limited
from shillbench.models.baseline import Baseline
from shillbench.models.most_popular import MostPopular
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


class Recent(MostPopular):
    needs_times = True


class Long(Detector):
    threshold: float = 3

    def suspicion(self, ratings, features):
        return ratings.user_count


class Harsh(Long):
    needs_ratings = True


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    path = tmp_path_factory.mktemp("counts") / "plays.csv"
    rows = (f"u{u},i{(u + n) % 9},{n + 1}\n" for u in range(20) for n in range(3))
    path.write_text("user,item,count\n" + "".join(rows))
    own = {name.lower(): {"use": f"{__name__}:{name}"} for name in ("Long", "Harsh")}
    datasets = {"plays": {"ratings": str(path)}}
    return Bench("plays", datasets=datasets, defences=own, holdout=0, targets={"count": 1})


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ({"use": "ease", "defence": "burst"}, "defence of model ease needs times"),
        ({"use": "ease", "defence": "rdma"}, "needs ratings, and dataset plays holds counts"),
        ({"use": "ease", "defence": "harsh"}, "needs ratings"),
        ({"use": "ease", "defence": "semantic"}, "needs a graph"),
        ({"use": f"{__name__}:Recent"}, "needs times, and dataset plays has none"),
        (Recent(), "model Recent needs times"),
        (Baseline(), "model Baseline needs ratings"),
        (defend(MostPopular(), Burst()), "defence of .* needs times"),
        (Limited(inner=defend(MostPopular(), Rdma()), limit=Cap()), "defence of .* needs ratings"),
        (Limited(inner=defend(Recent(), Long()), limit=Cap()), "needs times"),
    ],
)
def test_a_model_or_defence_that_cannot_act_is_refused(counts, model, reason):
    with pytest.raises(InputError, match=reason):
        counts.evaluate(model, counts.forge("random", 0.1))


def test_an_attack_setting_that_cannot_act_is_refused(bench, counts):
    for where, attack, reason in [
        (counts, {"use": "random", "days": 30}, "attack random needs times for its days"),
        (counts, Average(target_shift=0.5), "attack Average needs ratings for its target_shift"),
        (bench, {"use": "random", "weight": 5}, "needs counts for its weight"),
    ]:
        with pytest.raises(InputError, match=reason):
            where.forge(attack, 0.1)


def test_what_a_sweep_leaves_out_runs_if_it_has_an_effect(counts):
    fakes = counts.forge({"use": "average", "weight": 9, "fillers": 4}, 0.1)  # It repeats random.
    assert set(fakes.table()["rating"]) == {9}
    outcome = counts.evaluate({"use": "most_popular", "defence": "long"}, fakes)
    assert (outcome["fakes_flagged"] == 1).all()
    lacking = Bench(SMALL | {"lacks": "factual"}, targets={"count": 1})
    assert len(lacking.forge("random", 0.1, "factual").table())
