"""The `shillbench` command, and configs as they reach a run through it and through Snakemake."""

import re

import pytest
import yaml

from shillbench.cli import main
from shillbench.config.files import load_config
from shillbench.config.manual import brought_up_to_date, defaults_file
from shillbench.config.plan import Plan
from shillbench.config.reference import SECTIONS, section
from shillbench.core.bundle import presets
from tests.workflow.project import ROOT, Project

SAVED_ON_WINDOWS = """\ufeffdatasets:
  007: {ratings: ids.csv}
models:
sweep:
  datasets: [007]
  feature_types: [none]
targets:
  items: [007, 1.10, no]
""".replace("\n", "\r\n")


@pytest.fixture
def empty(tmp_path):
    return Project.create(tmp_path, {})


def test_ids_reach_the_jobs_as_typed(empty):
    import pyarrow.parquet as pq

    items = ["007", "7", "1.10", "1.1", "no", "False", "a", "b"]
    rows = [f"u{u},{item},{1 + (u + i) % 5}\n" for u in range(30) for i, item in enumerate(items)]
    (empty / "ids.csv").write_text("user,item,rating\n" + "".join(rows[::2] + rows[1::6]))
    (empty / "my.yaml").write_bytes(SAVED_ON_WINDOWS.encode())
    profiles = "results/007/none/hop0/random/size0.1/profiles.parquet"
    empty.run(profiles, "--config", "sweep={sizes: [0.10]}", "top_k=[2]")
    assert set(pq.read_table(empty / profiles)["target"].to_pylist()) == {"007", "1.10", "no"}


@pytest.mark.parametrize(
    ("program", "text", "message"),
    [
        ("snakemake", "seed: 1\nseed: 2\n", "my.yaml, line 2: `seed` is already set on line 1"),
        ("snakemake", "sweep:\n\thops: [1]\n", "tab"),
        ("snakemake", "sweep: {models: [svd]}\n", "'svd' is not known. Choose from: als"),
        ("shillbench", "sweep:\n\thops: [1]\n", "my.yaml, line 2: YAML allows no tab"),
    ],
)
def test_a_faulty_config_stops_the_run_with_a_message(empty, program, text, message):
    (empty / "my.yaml").write_text(text)
    words = ["run"] * (program == "shillbench") + ["--configfile", "my.yaml", "--dry-run"]
    run = empty.call(*words, program=program)
    assert run.status == 1
    assert message in run.said and "Traceback" not in run.said


def test_a_file_is_laid_over_a_preset_and_other_words_reach_snakemake(empty):
    empty.config = {"sweep": {"attacks": ["segment"]}}
    words = ["run", "--preset", "movielens", "my.yaml", "-n", "profiles"]
    run = empty.call(*words, program="shillbench")
    assert run.status == 0, run.said
    assert "forge-movielens_100k-none-0-segment-0.01" in run.jobs
    assert not any("random" in job or "cell" in job for job in run.jobs)


def test_a_config_may_stand_after_options_and_targets(empty):
    empty.config = {"sweep": {"attacks": ["segment"]}}
    run = empty.call("run", "profiles", "-n", "my.yaml", program="shillbench")
    assert run.status == 0, run.said
    assert "forge-demo-none-0-segment-0.01" in run.jobs


def test_a_target_outside_the_sweep_names_the_list_that_lacks_it(empty):
    run = empty.attempt("-n", "results/demo/none/hop0/segment/size0.1/profiles.parquet")
    assert run.status == 1
    assert "sweep.attacks: a target needs segment" in run.said and "Traceback" not in run.said


@pytest.mark.parametrize("preset", presets())
def test_every_preset_is_a_valid_config(preset):
    if preset in ("clicks", "sasha_paths"):
        pytest.importorskip("torch")
    assert Plan.of(load_config([], preset)).cells


def test_init_writes_a_config_that_holds_with_or_without_its_examples(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 0
    assert Plan.of(load_config(["my.yaml"])).cells

    text = re.sub("(?m)^#  ", "  ", (tmp_path / "my.yaml").read_text())
    (tmp_path / "my.yaml").write_text(text)
    assert yaml.safe_load(text)["datasets"]["shop"]
    assert Plan.of(load_config(["my.yaml"])).cells

    assert main(["init"]) == 1
    assert "my.yaml exists already" in capsys.readouterr().err
    assert (tmp_path / "my.yaml").read_text() == text


def test_list_shows_every_kind_with_its_settings(capsys):
    assert main(["list"]) == 0
    shown = capsys.readouterr().out
    for word in ("demo:", "love_hate:", "chiron:", "guard:", "sasha:", "intent: push", "k: 40"):
        assert word in shown
    assert main(["list", "mf"]) == 0
    shown = capsys.readouterr().out
    assert "factors: 100" in shown and "love_hate" not in shown
    assert main(["list", "svd"]) == 1


@pytest.mark.parametrize("name", SECTIONS)
def test_every_name_and_setting_is_described(name):
    entries, shared = section(name)
    assert all(entry.summary for entry in entries)
    assert all(key.meaning for key in shared + [key for entry in entries for key in entry.keys])


def test_the_page_of_settings_and_the_file_of_defaults_are_current():
    page = (ROOT / "docs/reference/configuration.md").read_text(encoding="utf-8")
    assert page == brought_up_to_date(page), "Run `make docs`."
    assert (ROOT / "config.yaml").read_text(encoding="utf-8") == defaults_file(), "Run `make docs`."
