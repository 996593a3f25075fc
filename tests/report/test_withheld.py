import json
import sys

import pytest

from shillbench.config.plan import Plan
from shillbench.pipeline.provenance import provenance
from shillbench.pipeline.wiring import JobSettings
from shillbench.report.page import render
from shillbench.report.withheld import shareable
from tests.report.sweeps import ONE_CELL, finish, invent

PLUG_IN = """
from shillbench.models.base import Model

class Own(Model):
    key: str = ""
    account: str = ""

    def fit(self, ratings, seed):
        raise NotImplementedError
"""
COMMAND = {"use": "command", "run": [sys.executable, "--token=SECRET", "{ratings}"]}


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """The provenance of a config with a secret in each place where users keep one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "SECRETS").mkdir()
    for name in ("ratings.csv", "map.tsv", "SECRET.txt", "SECRETS/key"):
        (tmp_path / name).write_text("user,item,rating\na,b,3\n")
    (tmp_path / "own.py").write_text(PLUG_IN)
    command = COMMAND | {"run": [*COMMAND["run"], "./SECRET.txt"], "reads": ["SECRETS"]}
    shop = {"ratings": "ratings.csv", "mapping": "map.tsv"}
    config = {
        "datasets": {"shop": shop | {"endpoint": "https://kg.invalid/SECRET/q?key=SECRET#SECRET"}},
        "attacks": {"probe": {"use": "optimized", "surrogate": "program"}},
        "models": {
            "program": command,
            "own": {"use": "own.py:Own", "key": "SECRET", "tune": {"account": ["SECRET", "b"]}},
            "url": {"use": "mf", "factors": 7},
        },
        "sweep": {"datasets": ["shop"], "attacks": ["probe"], "models": ["program", "own", "url"]},
    }
    settings = JobSettings(Plan.of(config)).tables(None)["provenance"]
    return provenance(settings["config"], settings["files"], settings["cache"])


def test_no_secret_is_left(recorded):
    assert {"SECRET.txt", "SECRETS/key"} <= set(recorded["inputs"])
    assert "SECRET" not in json.dumps(shareable(recorded))


def test_the_rest_is_kept(recorded):
    shared = shareable(recorded)
    models = shared["config"]["models"]
    assert models["url"]["model"]["settings"]["factors"] == 7
    assert models["own"]["model"]["use"] == "own.py:Own"
    assert shared["config"]["datasets"]["shop"]["endpoint"].startswith("https://kg.invalid/")
    assert set(shared["inputs"]) == {"ratings.csv", "map.tsv"}


def test_the_page_withholds_what_the_file_beside_it_records(tmp_path):
    plan = invent(tmp_path, models={"program": COMMAND}, sweep=ONE_CELL | {"models": ["program"]})
    assert "SECRET" not in render(finish(plan), "")
    assert "SECRET" in (tmp_path / "provenance.json").read_text()
