"""The Slurm profile on a real cluster of one node."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.workflow.experiment import narrow
from tests.workflow.project import ROOT

needs_slurm = pytest.mark.skipif(
    not (shutil.which("slurmctld") and os.geteuid() == 0), reason="needs Slurm's packages and root"
)
QUICK_POLLS = "--slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1"


def on_slurm(project, arguments=""):
    """The outcome of a run, and the memory and minutes of each job that Slurm was given."""
    script = f"""
        {shlex.quote(sys.executable)} -m shillbench run my.yaml --profile slurm \
            --slurm-status-command squeue {QUICK_POLLS} {arguments} 2>&1
        status=$?
        squeue --states all --noheader --sort i --format '%k %C %m %l' >submitted.txt
        exit $status
    """
    command = [ROOT / ".ci/with-slurm", "bash", "-c", script]
    done = subprocess.run(
        command, cwd=project.folder, env=project.environment(), capture_output=True, text=True
    )
    assert (project / "submitted.txt").exists(), done.stderr
    return done, [line.split() for line in (project / "submitted.txt").read_text().splitlines()]


@pytest.mark.slow
@needs_slurm
def test_a_cluster_gives_the_tables_of_a_local_run_and_batches_the_cells(project):
    local = project.tables()
    shutil.rmtree(project / "results")
    done, submitted = on_slurm(project)
    assert done.returncode == 0, done.stdout
    assert project.tables() == local
    assert "Results are in results" in done.stdout
    assert sum("cells" in name for name, *_ in submitted) == 2
    assert {cpus for _, cpus, *_ in submitted} == {"1"}
    assert project.would_run() == set()


@pytest.mark.slow
@needs_slurm
def test_a_job_that_fails_is_retried_with_more_memory_and_shows_its_cause(project):
    narrow(project)
    cell = "results/plain/none/hop0/random/size0.1/mine.parquet"
    (project / cell).unlink()
    (project / "fault").write_text("refuse")
    done, submitted = on_slurm(project, f"--retries 1 -- {cell}")
    assert done.returncode == 1
    assert done.stdout.count("shop.db: no such table.") == 1
    first, second = (int(memory.removesuffix("M")) for _, _, memory, _ in submitted)
    assert second == 2 * first


def test_a_node_refuses_a_job_whose_settings_were_edited_after_it_was_submitted(project):
    project.set("models.mf.factors", 5)
    cell = "results/plain/none/hop0/random/size0.1/mf.parquet"
    run = project.attempt(cell, "--mode", "remote", "--force", "--allowed-rules", "cell")
    assert run.status == 1
    assert "not what it was where and when the run began" in run.said


def test_memory_and_time_grow_with_the_data_unless_they_are_set(project):
    os.truncate(project / "ratings.csv", 200_000_000)
    said = project.run("--dry-run", "--forceall", "--set-resources", "tables:mem_mb=1234").said
    asked = {
        job: {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)\b", resources)}
        for job, resources in re.findall(r"(?s)job-logs/(\S+)\.log.*?resources: ([^\n]*)", said)
    }
    assert asked["read-shop"]["mem_mb"] > 4 * asked["read-plain"]["mem_mb"]
    assert asked["read-shop"]["runtime"] > asked["read-plain"]["runtime"]
    assert asked["tables"]["mem_mb"] == 1234


def declaring(project, needs):
    """The plug-in's cell, made to declare its needs and to print the threads that it got."""
    narrow(project).edit("item_means.py", "import Fit, Model", "import Fit, Model, Needs")
    project.edit(
        "item_means.py",
        "    def fit(self, ratings, seed):\n",
        f"    def needs(self, users, items):\n        return Needs({needs})\n\n"
        "    def fit(self, ratings, seed):\n"
        "        print('threads:', os.environ['OMP_NUM_THREADS'])\n",
    )
    return "results/plain/none/hop0/random/size0.1/mine.parquet"


def test_a_job_gets_the_threads_of_its_model_up_to_the_cores(project):
    said = project.run(declaring(project, "3, 1000 * items, 1"), cores=2).said
    assert set(re.findall(r"threads: (\d+)", said)) == {"2"}
    said = project.run("--dry-run", "--forcerun", "cell").said
    assert "gpu=1" in said and re.search(r"mem_mb=40\d{3}\b", said)


@pytest.mark.slow
@needs_slurm
def test_a_cluster_gives_a_job_the_threads_of_its_model(project):
    done, submitted = on_slurm(project, f"-- {declaring(project, 'threads=2')}")
    assert done.returncode == 0, done.stdout
    assert [cpus for _, cpus, *_ in submitted] == ["2", "2"]
    assert set(re.findall(r"threads: (\d+)", done.stdout)) == {"2"}
