"""A killed cell goes on from its last finished refit, unless what that rests on changed."""

import pytest

from tests.workflow.project import Project

MODEL = """
import os, pathlib, signal
from shillbench.models.mf import Mf
from shillbench.pipeline import progress

progress.SECONDS_BETWEEN_WRITES = 0

class Counted(Mf):
    def refit(self, clean, injections, eval_set, seed):
        tally = pathlib.Path(os.environ["TALLY"])
        for injection in injections:
            refits = os.stat(tally).st_size
            os.truncate(tally, refits + 1)
            if refits == 3:
                os.kill(os.getpid(), signal.SIGKILL)
            with open(os.environ["TALLY"].removesuffix("tally") + "WEIGHTS".lower()) as weights:
                weights.read()
            yield from super().refit(clean, [injection], eval_set, seed)
"""
CONFIG = {
    "datasets": {"d": {"use": "demo", "generate": {"users": 60, "items": 50}}},
    "models": {"counted": {"use": "counted.py:Counted", "factors": 4}},
    "sweep": {
        "datasets": ["d"],
        "feature_types": ["none"],
        "attacks": ["average"],
        "sizes": [0.1],
        "models": ["counted"],
    },
    "targets": {"count": 5},
    "noise_refits": 0,
}
CELL = "results/d/none/hop0/average/size0.1/counted.parquet"


@pytest.mark.parametrize(("edited", "refits"), [(False, 2), (True, 5)])
def test_a_kill_loses_one_refit(tmp_path, monkeypatch, edited, refits):
    project, tally = Project.create(tmp_path / "project", CONFIG), tmp_path / "tally"
    monkeypatch.setenv("TALLY", str(tally))
    tally.touch()
    (tmp_path / "weights").write_text("1")
    (project / "counted.py").write_text(MODEL)
    killed = project.attempt(CELL)
    assert killed.status == 1 and "Refits done" not in killed.said
    assert "Refits done: 3 of 5." in next((project / "results/job-logs").glob("cell*")).read_text()

    if edited:
        (tmp_path / "weights").write_text("2")
    project.run(CELL)
    assert tally.stat().st_size == 4 + refits
    assert not list((project / "results/.cache/progress").iterdir())
    if not edited:
        resumed = (project / CELL).read_bytes()
        (project / CELL).unlink()
        project.run(CELL)
        assert (project / CELL).read_bytes() == resumed
