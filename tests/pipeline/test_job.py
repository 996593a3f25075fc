"""A script's side of a job, and edits that come and go while a run is under way."""

import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from shillbench.core.bundle import PACKAGE
from shillbench.pipeline import job, process, receipts
from shillbench.pipeline.digests import digest, write_record
from shillbench.pipeline.fork_client import NEEDS_NEW_PROCESS


@pytest.fixture
def script(tmp_path):
    file = tmp_path / "script.py"
    file.write_text("X = 1\n")
    return file


@pytest.fixture
def call(script, tmp_path, monkeypatch):
    """What Snakemake hands the script, for a job that is planned but has not started."""
    monkeypatch.setattr(process, "printing_to", lambda log: nullcontext())
    monkeypatch.setattr(job.gc, "freeze", lambda: None)
    results = str(tmp_path / "results")
    params = SimpleNamespace(spec=receipts.job_spec("job", {}, str(script), [], results, results))
    given = {"input": [], "output": {}, "wildcards": {}, "resources": {}, "threads": 1}
    return SimpleNamespace(params=params, log=[tmp_path / "log"], **given)


@pytest.mark.parametrize(
    ("at_start", "at_end", "holds"),
    [
        ("X = 2\n", "X = 1\n", False),
        ("X = 1  # Why.\n", "X = 2\n", False),
        ("X = 1  # Why.\n", "X = 1  # Why not.\n", True),
    ],
)
def test_a_job_needs_the_planned_code_at_both_ends(script, call, at_start, at_end, holds):
    script.write_text(at_start)
    with nullcontext() if holds else pytest.raises(SystemExit), job.running({"snakemake": call}):
        script.write_text(at_end)
    assert receipts.path_of(call.params.spec).exists() == holds
    assert holds or "The code changed during the run" in call.log[0].read_text()


@pytest.mark.parametrize(("threads", "code"), [(2, None), (1, "X = 1  # Why.\n")])
def test_a_forked_job_needs_one_thread_and_untouched_code(script, call, threads, code):
    call.threads = threads
    if code:
        script.write_text(code)
    with pytest.raises(SystemExit) as end, job.running({"snakemake": call, "is_forked": True}):
        pass
    assert end.value.code == NEEDS_NEW_PROCESS


def test_a_job_refuses_a_file_that_earlier_jobs_saw_with_other_content(call, tmp_path):
    file, spec = tmp_path / "weights.csv", call.params.spec
    file.write_text("1")
    first = {str(file): digest(file, spec["cache"])}
    write_record(receipts.first_checksums(spec["cache"]), first)
    spec["settings"]["files"] = [str(file)]
    file.write_text("2")
    with pytest.raises(SystemExit), job.running({"snakemake": call}):
        pass
    assert "weights.csv changed during the run" in call.log[0].read_text()


def test_garbage_is_collected_in_a_job_and_outside_one_but_not_among_its_imports():
    code = """if True:
        import gc, sys, types
        if sys.argv[1:]:
            snakemake = types.SimpleNamespace(resources={}, threads=1)
        from shillbench.pipeline import process
        print(gc.isenabled())
        if sys.argv[1:]:
            process.prepare(snakemake, "cell.py")
            print(gc.isenabled())
    """

    def said(*words):
        command = [sys.executable, "-B", "-c", code, *words]
        return subprocess.check_output(command, cwd=PACKAGE.parent, text=True).split()

    assert said() == ["True"]
    assert said("job") == ["False", "True"]
