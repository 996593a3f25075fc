"""The pins in envs/, and jobs in the conda environment."""

import importlib.metadata
import shutil
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.workflow.experiment import narrow
from tests.workflow.project import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NEEDED = [Requirement(text) for text in PROJECT["dependencies"]]
# `make test` does without `neural`, whose dependencies differ between PyTorch's builds.
EXTRAS = [
    Requirement(text)
    for name, extra in PROJECT["optional-dependencies"].items()
    for text in extra
    if name != "neural"
]


def pins(lines):
    return dict(line.split("==") for line in lines if not line.startswith(("#", "-r ")))


RUN = pins((ROOT / "envs/requirements.txt").read_text().splitlines())
TEST = RUN | pins((ROOT / "envs/requirements-dev.txt").read_text().splitlines())


@pytest.mark.parametrize(("wanted", "pinned"), [(NEEDED, RUN), (EXTRAS, TEST)], ids=["run", "test"])
def test_the_pins_meet_pyproject_and_leave_nothing_to_chance(wanted, pinned):
    for requirement in wanted:
        assert pinned[canonicalize_name(requirement.name)] in requirement.specifier
    for name, version in pinned.items():
        if importlib.metadata.version(name) == version:
            needs = map(Requirement, importlib.metadata.requires(name) or [])
            assert {canonicalize_name(need.name) for need in needs if not need.marker} <= {*pinned}


def test_the_conda_environment_has_every_dependency_at_its_pin():
    environment = yaml.safe_load((ROOT / "envs/shillbench.yaml").read_text())
    conda = pins(environment["dependencies"][-1]["pip"])
    assert conda.items() <= RUN.items()
    # Snakemake lends jobs its own copy of itself.
    assert {canonicalize_name(need.name) for need in NEEDED} - {*conda} == {"snakemake"}
    assert environment["channels"] == ["conda-forge"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_jobs_run_in_the_conda_environment_and_a_change_to_it_outdates_them(project):
    old = project.tables()["per_target.parquet"]
    narrow(project).append("item_means.py", "\nimport sys\n")
    project.edit("item_means.py", "        totals =", "        print(sys.prefix)\n        totals =")
    run = project.run("--sdm", "conda")
    assert ".snakemake/conda/" in run.said and "read-plain" in run.jobs
    assert all(row in old for row in project.tables()["per_target.parquet"])
    project.append("envs/shillbench.yaml", "# A comment.\n")
    assert project.would_run("--sdm", "conda") == set()
    project.edit("envs/shillbench.yaml", "python=3.12", "python=3.13")
    assert project.would_run("--sdm", "conda") == run.jobs
