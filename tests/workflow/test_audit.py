"""`shillbench audit` from an event log to its answer, and the search as a stage of the workflow."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

from shillbench.audit.budget import Cost, Pilot, within
from shillbench.audit.choices import Extent
from shillbench.cli import main
from tests.samples import random_ratings, with_times
from tests.workflow.project import Project


def write_log(path):
    ratings = with_times(random_ratings(0, users=80, items=120, density=0.12))
    kinds = np.where(ratings.value > 3, "purchase", "view")
    columns = {"event_time": ratings.time, "event_type": kinds, "price": 9.5}
    ids = {"product_id": ratings.items[ratings.item], "user_id": ratings.users[ratings.user]}
    pd.DataFrame(columns | ids).to_csv(path, index=False)


def test_an_audit_writes_its_config_and_never_replaces_an_edited_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_log("log.csv")
    words = ["audit", "log.csv", "--dry-run", "--model", "als", "--item", "i00007", "--k", "5"]
    assert main(words) == 0
    said, file = capsys.readouterr().err, tmp_path / "audit.yaml"
    assert "It should take about" in said and "purchase (" in said
    config = yaml.safe_load(file.read_text())
    assert config["datasets"]["export"]["columns"] == {"event": "event_type"}
    assert config["attacks"]["gradient"] == {"top_k": [5], "days": 90, "weight": 1}
    assert config["attacks"]["disguised"]["top_k"] == [5, 25]
    assert config["sweep"]["models"] == ["als", "als_defended"]
    assert (config["targets"], config["top_k"]) == ({"items": ["i00007"]}, [5])
    assert main(words) == 0 and "It should take about" in capsys.readouterr().err

    file.write_text(edited := file.read_text().replace("0.1", "0.2"))
    assert main(words) == 1 and "--name" in capsys.readouterr().err
    assert file.read_text() == edited
    assert main(["audit", "log.csv", "-n", "--name", "other", "--model", "mf"]) == 1
    assert "needs ratings" in capsys.readouterr().err


def test_scan_reads_the_log_that_an_audit_reads(tmp_path, capsys):
    write_log(tmp_path / "log.csv")
    assert main(["scan", str(tmp_path / "log.csv")]) == 0
    assert "counts, each taken as one click" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("seconds", "named", "models", "targets"),
    [(10**6, False, 3, 30), (900, False, 2, 6), (1, False, 1, 3), (1, True, 3, 30)],
)
def test_a_budget_cuts_targets_and_slow_models_but_nothing_that_was_named(
    seconds, named, models, targets
):
    costs = {"usual": Cost(0, 1), "slow": Cost(0, 9), "fast": Cost(0, 0.1)}
    pilot = Pilot(costs, [Cost(0, 0)] * 4, screen=0, ceiling=10)
    extent = within(pilot, Extent(list(costs), 30, None, 2), seconds, named, named)
    assert (len(extent.models), extent.targets) == (models, targets)
    assert ("slow" in extent.models) == (models == 3)


def test_the_search_is_a_stage_whose_counts_a_sweep_confirms(tmp_path):
    config = {
        "datasets": {"d": {"ratings": "log.csv", "events": {"view": 1, "purchase": 3}}},
        "attacks": {"plain": {"use": "bandwagon"}},
        "models": {"capped": {"use": "most_popular", "defence": "cap"}},
        "sweep": {"datasets": ["d"], "feature_types": ["none"], "attacks": ["plain", "mimic"]},
        "targets": {"count": 3, "bands": ["tail", "middle", "head"]},
        "accounts": {"search": True, "ceiling": "70 accounts"},
        "report": {"reach": 0.5},
        "noise_refits": 0,
        "scan": True,
    }
    config["sweep"] |= {"sizes": ["70 accounts"], "models": ["capped"]}
    project = Project.create(tmp_path, config)
    write_log(project / "log.csv")
    said = project.run(cores=2).said
    found, cells = (
        pd.read_parquet(project / f"results/{n}.parquet") for n in ("accounts", "per_target")
    )
    assert set(zip(cells["size"], cells["fake_users"], strict=True)) == {(0.93, 70)}  # Of 76 users.
    assert found["reached"].all() and (cells.groupby("target")["hit_ratio"].max() >= 0.5).all()
    assert (found["guaranteed"] <= found["accounts"]).all()

    (audit,) = json.loads((project / "results/audit.json").read_text())
    tail = found.set_index("band").loc["tail"]
    assert audit["rows"][0][2] == f"{tail['accounts']} ({tail['attack']})"
    assert audit["rows"][0][2] in said and "guard and burst found no ring" in said

    project.set("attacks.plain.selected", 1)
    searches = {job for job in project.would_run() if job.startswith(("search", "scan"))}
    assert searches == {"search-d-none-0-plain-capped"}
