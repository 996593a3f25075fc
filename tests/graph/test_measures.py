"""A measure as a component: in configs, attacks, plug-ins and jobs."""

import numpy as np
import pandas as pd
import pytest

from shillbench.attacks.base import Attack
from shillbench.cli import main
from shillbench.config.outline import outline
from shillbench.config.plan import Plan
from shillbench.core.components import built_in
from shillbench.core.errors import InputError
from shillbench.graph.relatedness.base import Measure
from shillbench.graph.relatedness.exclusivity import Exclusivity
from shillbench.notebook import Bench
from shillbench.testing.measures import check_measure
from shillbench.testing.plug_ins import check_plug_ins
from tests.samples import ROOT
from tests.workflow.project import LIBRARY, Project

SMALL = {"use": "demo", "generate": {"users": 60, "items": 200}}
JACCARD = (ROOT / "resources" / "examples" / "jaccard.py").read_text()


@pytest.fixture(scope="module")
def bench():
    return Bench(SMALL, targets={"count": 2})


def test_a_measure_of_paths_may_have_a_list_among_its_settings(bench):
    class Dear(Exclusivity):
        factors: list[int]

        def edge_costs(self, edges):
            return super().edge_costs(edges) * self.factors[0]

    features, target = bench.features(), bench.dataset.targets["push"][0]
    plain, same, half = (
        np.delete(measure.relate(features, target), target)
        for measure in (Exclusivity(), Dear(factors=[1]), Dear(factors=[2]))
    )
    assert plain.any() and np.array_equal(same, plain) and 2 * half == pytest.approx(plain)


def plan(measure, **config):
    types = {"mine": {"use": "all", "measure": measure}}
    return Plan.of({"feature_types": types, "sweep": {"feature_types": ["mine"]}, **config})


@pytest.mark.parametrize("name", ["cosine", "katz", "exclusivity"])
def test_built_ins_keep_the_contract_and_are_listed(name, capsys):
    assert check_measure(built_in(Measure)[name]()) == []
    assert main(["list", name]) == 0
    assert capsys.readouterr().out.startswith(f"measures\n  {name}: ")


@pytest.mark.parametrize("measure", ["katz", "exclusivity"])
def test_fillers_are_the_most_related_quarter(bench, measure):
    [target, _] = bench.dataset.targets["push"]
    related = bench.features("factual", 2, measure).relatedness(np.array([target]))
    attack = {"use": "random", "fillers": "all"}
    fakes = bench.forge(attack, 0.01, {"use": "factual", "measure": measure}, hop=2).profiles[0]
    fillers = np.setdiff1d(fakes.item, target)
    assert len(fillers) == 50
    assert related[fillers].min() >= np.delete(related, fakes.item).max()
    assert related[fillers].min() > related.min()


@pytest.mark.parametrize("measure", ["katz", "exclusivity"])
@pytest.mark.parametrize("name", [n for n, kind in built_in(Attack).items() if kind.pool])
def test_every_semantic_attack_follows_the_measure_and_its_control(bench, name, measure):
    attack = {"use": name}
    if name == "revadv":
        pytest.importorskip("torch")
        attack |= {"rounds": 2, "epochs": 3, "factors": 4}
    variants = [{}, {"measure": measure}, {"measure": measure, "control": "popularity"}]
    forged = [bench.forge(attack, 0.1, {"use": "factual", **own}, hop=2) for own in variants]
    assert len({tuple(fakes.table()["item"]) for fakes in forged}) == 3


def test_a_control_is_paired_with_its_own_measure():
    types = {
        "katz": {"use": "all", "measure": "katz"},
        "all_control": {"use": "all", "control": "popularity"},
        "katz_control": {"use": "all", "measure": {"use": "katz"}, "control": "popularity"},
        "longer": {"use": "all", "measure": {"use": "katz", "alpha": 0.5}},
    }
    planned = Plan.of({"feature_types": types, "sweep": {"feature_types": ["all", *types]}})
    assert outline(planned).control_of == {"all": "all_control", "katz": "katz_control"}


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ("kats", "mine.measure: 'kats' is not known. Choose from: cosine, exclusivity, katz"),
        ({"alpha": 0.5}, "mine.measure: name the measure"),
        ({"use": "katz", "alpha": 2}, r"mine\.measure\.alpha: "),
        ({"use": "cosine", "paths": 2}, "'paths' is not known"),
        ("shillbench.attacks.random:Random", "must be a subclass of .*Measure"),
    ],
)
def test_a_faulty_measure_is_named(measure, message):
    with pytest.raises(InputError, match=message):
        plan(measure)


def test_a_skipped_second_hop_is_refused_before_the_graph_is_read():
    assert plan("cosine", datasets={"demo": {"second_hop_from": 2}}).cells
    with pytest.raises(InputError, match=r"mine, on dataset demo: .*`second_hop_from`"):
        plan("katz", datasets={"demo": {"second_hop_from": 2}})


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("return shared", "return shared", None),
        ("return shared", "return -shared", "not a distance"),
        ("np.maximum(either, 1)", "np.where(either, either, np.nan)", "a finite number for each"),
        ("np.maximum(either, 1)", "np.maximum(either, 1)[:, None]", "a finite number for each"),
        ("return shared", "return np.random.rand() + shared", "Two runs"),
        ("return shared", "return np.arange(len(shared)) / 99 + shared", "order of the items"),
        ("return shared", "features.rows.value[:] += 1; return shared", "changed the features"),
        ("return shared", "return oops + shared", r"NameError.*mine\.py, line"),
    ],
)
def test_plug_ins_are_checked(tmp_path, old, new, fault):
    assert old in JACCARD
    (tmp_path / "mine.py").write_text(JACCARD.replace(old, new))
    planned = plan(f"{tmp_path}/mine.py:Jaccard")
    if fault:
        with pytest.raises(InputError, match=rf"feature_types\.mine\.measure: .*{fault}"):
            check_plug_ins(planned)
    else:
        assert check_plug_ins(planned) == ["feature_types.mine.measure keeps the contract."]


def test_jobs_give_the_notebooks_profiles_and_rerun_with_their_own_measure(tmp_path, monkeypatch):
    types = {
        "katz": {"use": "all", "measure": "katz"},
        "mine": {"use": "all", "measure": "mine.py:Jaccard"},
    }
    sweep = {"datasets": ["small"], "feature_types": [*types], "hops": [2], "attacks": ["random"]}
    config = {"datasets": {"small": SMALL}, "feature_types": types, "targets": {"count": 2}}
    project = Project.create(tmp_path, config | {"sweep": sweep | {"sizes": [0.1]}})
    (project / "mine.py").write_text(JACCARD)
    project.run("profiles")
    monkeypatch.chdir(tmp_path)
    for name in types:
        made = pd.read_parquet(f"results/small/{name}/hop2/random/size0.1/profiles.parquet")
        expected = Bench("small", **config).forge("random", 0.1, name, hop=2).table()
        pd.testing.assert_frame_equal(made, expected)
    project.append("mine.py", "EDITED = True\n")
    assert project.would_run("profiles") == {"forge-small-mine-2-random-0.1"}
    project.append(f"{LIBRARY}/graph/relatedness/shared/search.py", "EDITED = True\n")
    assert project.would_run("profiles") == {f"forge-small-{name}-2-random-0.1" for name in types}
