"""shillbench as pip installs it, away from any clone."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.workflow.project import ROOT, Project, tables


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.slow
def test_a_wheel_runs_the_default_sweep_and_a_reinstall_from_git_reruns_nothing(tmp_path):
    source = Project.create(tmp_path / "source", {}).folder
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*author, "commit", "--message", "All"]):
        call("git", *step, cwd=source)

    folder = tmp_path / "mes expériences"
    folder.mkdir()
    call(sys.executable, "-m", "venv", "env", cwd=folder)
    pip, shillbench = (folder / "env/bin" / name for name in ("pip", "shillbench"))
    call(pip, "wheel", "--no-deps", source, cwd=tmp_path)
    (wheel,) = tmp_path.glob("shillbench-*.whl")
    call(pip, "install", "--constraint", ROOT / "envs/requirements.txt", wheel, cwd=folder)

    said = call(shillbench, "run", "--cores", "2", cwd=folder)
    assert "Results are in results" in said and "jobid" not in said
    assert len(tables(folder / "results")["summary.parquet"]) == 80
    assert (folder / "results/report.html").stat().st_size
    assert "movielens_100k" in call(shillbench, "run", "--preset", "movielens", "-n", cwd=folder)

    call(pip, "uninstall", "--yes", "shillbench", cwd=folder)
    call(pip, "install", "--no-deps", f"git+{source.as_uri()}", cwd=folder)
    assert "Nothing to be done" in call(shillbench, "run", "--dry-run", cwd=folder)
    call(shillbench, "init", cwd=folder)
    assert "Job stats" in call(shillbench, "run", "my.yaml", "--dry-run", cwd=folder)
