"""Which jobs rerun after each kind of change."""

import json
import os
import random
import shutil
import time
from fnmatch import fnmatch
from hashlib import sha256
from importlib.metadata import version

import pytest

from tests.workflow.experiment import narrow
from tests.workflow.project import LIBRARY

STAGES = ("read-", "graph-", "dataset-", "features-", "forge-", "tune-", "clean-", "cell-")
DAY = 24 * 3600


@pytest.fixture
def reruns(project, first):
    """Check that the tables would be remade, after just the first run's jobs that match."""

    def check(*patterns):
        wanted = {job for job in stages(first[1].jobs) if any(fnmatch(job, p) for p in patterns)}
        assert bool(wanted) == bool(patterns)
        jobs = project.would_run()
        assert stages(jobs) == wanted
        assert "tables" in jobs

    return check


def stages(jobs):
    return {job for job in jobs if job.startswith(STAGES)}


def change_code(project, module):
    project.append(f"{LIBRARY}/{module}", "\nEDITED = True\n")


def change_a_rating(file):
    """The file keeps its size, and gets an older date."""
    text = file.read_text()
    file.write_text(text.replace(",5,", ",1,", 1))
    assert file.read_text() != text
    os.utime(file, (time.time() - DAY,) * 2)


def upgrade(project, library):
    """Python reads a library's version from the first such folder on its path."""
    folder = project / f"workflow/lib/{library}-999.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Name: {library}\nVersion: 999\n")


def test_the_first_run_ran_every_cell(first):
    assert sum(job.startswith("cell-") for job in first[1].jobs) == 12


def test_the_results_record_where_they_came_from(first):
    project, _ = first
    record = json.loads((project / "results/provenance.json").read_text())
    assert record["format_version"] == 1
    assert record["config"]["models"]["mf"]["model"]["settings"]["factors"] == 4
    assert record["versions"]["numpy"] == version("numpy")
    for name in ("ratings.csv", "plain.csv", "mapping.tsv", "graph.nt"):
        assert record["inputs"][name] == sha256((project / name).read_bytes()).hexdigest()


def test_the_provenance_changes_with_the_tables_and_never_without_them(project):
    def seed():
        return json.loads((project / "results/provenance.json").read_text())["config"]["seed"]

    narrow(project).set("seed", 1)
    (project / "fault").write_text("refuse")
    assert project.attempt("--keep-going").status == 1
    assert seed() == 0
    (project / "fault").unlink()
    project.run("tables")
    assert seed() == 1


def test_comments_docstrings_dates_a_reinstall_and_a_move_rerun_nothing(project):
    project.install()
    shutil.rmtree(project / ".snakemake")
    for name in ("attacks/average.py", "models/mf.py", "../../scripts/cell.py"):
        project.edit(f"{LIBRARY}/{name}", '"""\n', ' More words."""\n')
        project.append(f"{LIBRARY}/{name}", "\n\n# A comment.\n")
    for name in ("ratings.csv", "graph.nt", "item_means.py"):
        (project / name).touch()
    project.append("my.yaml", "# A comment.\n")
    run = project.run()
    assert run.jobs == set()
    assert "Results are in results" in run.said


def test_the_code_of_an_attack_after_snakemakes_own_records_were_deleted(project, reruns):
    shutil.rmtree(project / ".snakemake")
    change_code(project, "attacks/average.py")
    reruns("*-average-*")


def test_a_setting_of_an_attack(project, reruns):
    project.set("attacks.random.distribution", "uniform")
    reruns("*-random-*")


def test_the_code_of_a_model(project, reruns):
    change_code(project, "models/shared/sgd.py")
    reruns("*-mf")


def test_two_settings_of_a_model_swapped(project, reruns):
    project.set("models.mf", {"factors": 3, "epochs": 4})
    reruns("*-mf")


@pytest.mark.parametrize("file", ["item_means.py", "damping.py"])
def test_a_plug_in_or_a_module_beside_it(project, reruns, file):
    project.append(file, "\nEDITED = True\n")
    reruns("*-mine")


def test_a_setting_of_a_feature_type(project, reruns):
    project.set("feature_types.categorical.control", "popularity")
    reruns("forge-*-categorical-*", "cell-*-categorical-*")


def test_the_code_of_features(project, reruns):
    change_code(project, "graph/extract.py")
    reruns("*-categorical-*")


@pytest.mark.parametrize(
    ("module", "jobs"),
    [("features", ["*-categorical-*"]), ("neighbourhood", ["*-shop-*", "graph-*", "dataset-shop"])],
)
def test_the_graphs_code_refits_no_model_that_never_saw_a_graph(project, reruns, module, jobs):
    change_code(project, f"graph/{module}.py")
    reruns(*jobs)


def test_a_setting_of_a_dataset(project, reruns):
    project.set("datasets.plain.min_user_ratings", 3)
    reruns("dataset-plain", "forge-plain-*", "clean-plain-*", "cell-plain-*")


def test_a_dataset_that_loses_its_graph_draws_its_targets_again(project, reruns):
    project.set("datasets.shop", {"ratings": "ratings.csv"})
    reruns("dataset-shop", "clean-shop-*", "*-shop-none-*")


def test_the_seed(project, reruns):
    project.set("seed", 1)
    reruns("dataset-*", "features-*", "forge-*", "clean-*", "cell-*")


def test_the_length_of_the_lists(project, reruns):
    project.set("top_k", [5])
    reruns("clean-*", "cell-*")


def test_ratings_replaced_by_an_older_file_of_the_same_size(project, reruns):
    change_a_rating(project / "plain.csv")
    reruns("*-plain*")


def test_a_graph_replaced(project, reruns):
    project.append("graph.nt", "<urn:a> <urn:b> <urn:c> .\n")
    reruns("graph-shop", "dataset-shop", "*-shop-*")


def test_an_upgrade_of_a_library_that_only_the_graph_uses(project, reruns):
    upgrade(project, "pyoxigraph")
    reruns("graph-shop", "dataset-shop", "*-shop-*")


def test_an_upgrade_of_the_compiler_behind_numba(project, first):
    upgrade(project, "llvmlite")
    jobs = project.would_run()
    assert {job for job in first[1].jobs if job.startswith(("clean-", "cell-"))} <= jobs
    assert "read-plain" not in jobs


def test_an_output_that_was_edited_or_deleted(project, reruns):
    cells = project / "results/plain/none/hop0/random/size0.1"
    shutil.copy2(cells / "mf.parquet", cells / "mine.parquet")
    (cells / "mf.parquet").unlink()
    reruns("cell-plain-*-random-*")


@pytest.mark.parametrize("date", [0, 4 * 10**9], ids=["1970", "2096"])
def test_results_of_any_date_that_have_lost_their_receipts(project, first, date):
    for file in (project / "results").rglob("*"):
        os.utime(file, (date, date))
    shutil.rmtree(project / "results/.cache/receipts")
    assert project.would_run() == first[1].jobs


def test_a_model_taken_out_of_the_sweep(project, reruns):
    project.set("sweep.models", ["mf"])
    reruns()


def test_a_template_of_the_report(project):
    template = sorted((project / LIBRARY / "report/templates").iterdir())[0]
    project.append(template, "\n\n/**/")
    jobs = project.would_run()
    assert jobs and not stages(jobs) and "tables" not in jobs


@pytest.mark.parametrize(
    ("key", "name"), [("sizes", 0.2), ("attacks", "love_hate"), ("models", "baseline")]
)
def test_a_value_added_to_the_sweep_runs_only_its_own_jobs(project, key, name):
    project.set(f"sweep.{key}", [*project.config["sweep"][key], name])
    jobs = stages(project.would_run())
    assert all(str(name) in job.split("-") for job in jobs)
    assert sum(job.startswith("cell-") for job in jobs) == (12 if key == "sizes" else 6)


def test_after_a_series_of_changes_the_tables_are_those_of_a_run_from_nothing(project, tmp_path):
    old = project.tables()["per_target.parquet"]
    project.set("sweep.attacks", ["love_hate", "average"])
    project.set("sweep.models", ["mine"])
    project.set("sweep.datasets", ["shop"])
    assert sum(job.startswith("cell-") for job in project.run("tables").jobs) == 2
    new = project.tables()["per_target.parquet"]
    assert {(row["attack"], row["model"], row["dataset"]) for row in new} == {
        ("love_hate", "mine", "shop"),
        ("average", "mine", "shop"),
    }
    kept = [row for row in new if row["attack"] == "average"]
    assert all(row in old for row in kept)

    # Changes that only part of a run has seen, and then more, with no help from .snakemake/.
    change_a_rating(project / "ratings.csv")
    project.run("profiles")
    shutil.rmtree(project / ".snakemake")
    project.edit("damping.py", "5", "9")
    project.edit(f"{LIBRARY}/attacks/average.py", "self.spread *", "3 * self.spread *")
    project.set("sweep.attacks", ["average"])
    project.set("sweep.datasets", ["shop", "plain"])
    project.run()
    assert not any(row in kept for row in project.tables()["per_target.parquet"])

    # The run from nothing also has other cores, and the rows of each input in another order.
    fresh = project.copy(tmp_path / "fresh")
    shutil.rmtree(fresh / "results")
    shutil.rmtree(fresh / ".snakemake")
    for name in ("ratings.csv", "plain.csv", "mapping.tsv", "graph.nt"):
        header, *rows = (fresh / name).read_text().splitlines(keepends=True)
        random.Random(0).shuffle(rows)
        (fresh / name).write_text("".join([header, *rows]))
    fresh.run(cores=2)
    assert fresh.tables() == project.tables()


def test_another_experiment_beside_this_one_stops_at_its_stage_and_outdates_nothing(project):
    other = ["--config", "results=results/other", "seed=1", "sweep={datasets: [plain]}"]
    run = project.run("profiles", *other)
    assert {job.partition("-")[0] for job in run.jobs} == {"read", "dataset", "forge"}
    assert "Results are in" not in run.said
    assert project.would_run() == set()
    assert project.would_run("profiles", *other) == set()


def test_a_repeat_runs_only_its_own_jobs_and_is_pooled(project):
    narrow(project).set("repeats", 2)
    assert all("plain-repeat2" in job for job in stages(project.run().jobs))
    tables = project.tables()
    assert [row["dataset"] for row in tables["summary.parquet"]] == ["plain", "plain-repeat2"]
    assert [(row["dataset"], row["repeats"]) for row in tables["pooled.parquet"]] == [("plain", 2)]


def test_the_features_stage_needs_no_attack_or_model(project):
    shutil.rmtree(project / "results")
    jobs = stages(project.would_run("features"))
    assert jobs == {"read-shop", "graph-shop", "dataset-shop", "features-shop-categorical-1"}
    assert not (project / "results").exists()
