"""A results folder that the released version made."""

import shutil
import subprocess

import pandas as pd
import pytest

from tests.workflow import experiment
from tests.workflow.project import ROOT, TREE

RELEASED = "a7b06eb"


@pytest.mark.slow
def test_it_is_used_and_every_figure_of_a_target_stays(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASED, *TREE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    project = experiment.create(tmp_path)
    project.set("datasets.plain", {"use": "demo", "generate": {"users": 50, "items": 40}})
    project.set("detectors", ["rdma"])
    project.edit("item_means.py", "from shillbench.core.errors import InputError\n", "")
    shutil.rmtree(project / "workflow")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=tmp_path, check=True)
    project.run(cores=2)
    results = project / "results"
    old = {file.name: pd.read_parquet(file) for file in results.glob("*.parquet")}
    (results / "report-tables/mine.tex").write_text("mine")

    project.install()
    project.run(cores=2)
    for name, table in old.items():
        assert set(table) <= set(pd.read_parquet(results / name))
    for name in ("per_target.parquet", "detection.parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(results / name)[[*old[name]]], old[name])

    experiment.narrow(project).run()
    assert (results / "report-tables/mine.tex").read_text() == "mine"
    assert not [*results.glob("report-figures/shop*")]
