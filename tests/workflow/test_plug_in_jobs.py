"""The examples under real Snakemake: their numbers, and what an edit to one of them reruns."""

import runpy
import shutil

import pandas as pd
import pytest
import yaml

from shillbench.notebook import Bench
from tests.workflow.project import LIBRARY, ROOT, Project

EXAMPLES = ROOT / "resources" / "examples"
CLASSIC = "results/small/none/hop0/{}/size0.05/{}.parquet"
SEMANTIC = "results/small/categorical/hop1/average/size0.05/{}.parquet"
PLUG_INS = ["next_item", "surprise_svd", "best_rated"]
WANTED = [
    *(CLASSIC.format("contrarian", model) for model in PLUG_INS),
    SEMANTIC.format("mf"),
    CLASSIC.format("searched", "profiles"),
]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    config = yaml.safe_load((EXAMPLES / "plug_ins.yaml").read_text())
    config["attacks"]["searched"] = {"use": "optimized", "surrogate": "baseline"}
    config["models"]["mf"] = {"factors": 20}
    config["sweep"]["feature_types"].append("categorical")
    config["sweep"]["attacks"] += ["average", "searched"]
    config["sweep"]["models"].append("mf")
    project = Project.create(tmp_path_factory.mktemp("examples"), config)
    shutil.copytree(EXAMPLES, project.folder, dirs_exist_ok=True)
    project.run(*WANTED)
    return project


def test_the_documented_notebook_gives_the_workflows_numbers(finished, monkeypatch):
    lines = (EXAMPLES / "one_cell.py").read_text()
    assert len(lines.splitlines()) <= 10
    assert lines in (ROOT / "docs/guides/extending.md").read_text()
    monkeypatch.chdir(finished / "results/small/source-files")
    made = runpy.run_path(EXAMPLES / "one_cell.py")
    for name, file in {"profiles": "profiles", "outcome": "mf"}.items():
        expected = pd.read_parquet(finished / SEMANTIC.format(file))
        pd.testing.assert_frame_equal(made[name], expected, check_exact=True)


@pytest.mark.parametrize("model", PLUG_INS)
def test_plug_ins_give_the_same_numbers_in_a_notebook(finished, monkeypatch, model):
    monkeypatch.chdir(finished.folder)
    bench = Bench("small", **finished.config)
    outcome = pd.read_parquet(CLASSIC.format("contrarian", model))
    assert outcome["hit_ratio"].between(0, 1).all()
    assert (outcome["ndcg_before"] > 0).all()
    assert outcome["rmse"].notna().all() == (model == "surprise_svd")
    pd.testing.assert_frame_equal(bench.evaluate(model, bench.forge("contrarian", 0.05)), outcome)


def test_an_edit_reruns_what_rests_on_it_and_nothing_else(finished, tmp_path):
    project = finished.copy(tmp_path / "copy")
    project.edit("next_item.py", "0.5", "0.6")
    project.edit("best_rated.awk", "+ 10", "+ 11")
    project.append(f"{LIBRARY}/models/baseline.py", "EDITED = True\n")
    cells = {f"cell-small-none-0-contrarian-0.05-{model}" for model in PLUG_INS}
    expected = {
        "clean-small-next_item",
        "clean-small-best_rated",
        "forge-small-none-0-searched-0.05",
    }
    expected |= {cell for cell in cells if "surprise" not in cell}
    assert project.would_run(*WANTED) == expected
    project.edit("contrarian.py", "known.bottom +", "")
    assert project.would_run(*WANTED) == expected | cells | {"forge-small-none-0-contrarian-0.05"}
