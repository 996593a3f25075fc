"""What a run says when something goes wrong, and that running again puts it right."""

import os
import pty
import signal
import time
from contextlib import contextmanager, suppress

import pytest

from tests.workflow.experiment import narrow

CELL = "results/plain/none/hop0/random/size0.1/mine.parquet"
TITLE = "cell (dataset=plain, feature_type=none, hop=0, attack=random, size=0.1, model=mine)"
SLOW_START = """
import pathlib, sys, time
if ".snakemake/scripts" in sys.orig_argv[-1]:
    pathlib.Path("waiting").touch()
    time.sleep(300)
"""


def break_cell(project, how):
    """Have one cell run again and go wrong. Returns what it held."""
    before = (project / CELL).read_bytes()
    (project / CELL).unlink()
    (project / "fault").write_text(how)
    return before


@contextmanager
def hanging(project, *arguments, **streams):
    """A run that has reached the cell that hangs."""
    with project.start(*arguments, **streams) as process:
        try:
            while not (project / "waiting").exists():
                assert process.poll() is None, process.communicate()
                time.sleep(0.05)
            (project / "waiting").unlink()
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_a_first_run_says_what_it_left_out_and_where_its_results_are_and_little_else(first):
    said = first[1].said
    assert "Left out, 4 cells: semantic attacks need a graph, and dataset plain has none." in said
    assert "Results are in results" in said
    assert "jobid" not in said
    assert len(said.splitlines()) < 30


def test_a_dry_run_says_why_a_job_would_run(project):
    project.set("models.mf.factors", 5)
    said = project.run("--dry-run").said
    assert "settings-changed" in said and "Job stats" in said and "Left out, 4 cells" in said


def test_after_ctrl_c_a_kill_and_a_full_disk_a_run_ends_in_the_same_tables(project):
    tables, before = project.tables(), break_cell(project, "hang")
    with hanging(project) as process:
        second = project.attempt()
        assert second.status == 1
        assert "Another run is using results" in second.said and "Traceback" not in second.said
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[0]
    assert process.returncode != 0
    assert "The run did not finish" in said and "Traceback" not in said and "failed" not in said

    with hanging(project) as process:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    (project / "fault").write_text("no space")
    full = project.attempt()
    assert full.status == 1 and "File too large" in full.said and "Traceback" not in full.said
    assert not (project / CELL).exists()

    (project / "fault").unlink()
    run = project.run("tables")
    assert run.jobs == {"cell-plain-none-0-random-0.1-mine", "tables"}
    assert "The report in results/ is from an earlier run." in run.said
    assert (project / CELL).read_bytes() == before
    assert project.tables() == tables
    assert not list((project / "results/.cache/partial").rglob("*.parquet"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("refuse", "shop.db: no such table."),
        ("bug", "ZeroDivisionError: a bug in the plug-in"),
        ("killed", "when memory runs out"),
        ("edit", "The code changed during the run."),
    ],
)
def test_a_failed_job_shows_its_cause_once_and_leaves_no_output(project, fault, cause):
    break_cell(project, fault)
    run = project.attempt()
    assert run.status == 1
    assert f"shillbench: {TITLE} failed:" in run.said
    assert run.said.count(cause) == 1
    assert ("Traceback" in run.said) == (fault == "bug")
    assert "RuleException" not in run.said and "Results are in" not in run.said
    assert "The tables and the report in results/ are from an earlier run." in run.said
    assert not (project / CELL).exists()


def test_a_file_that_is_edited_after_it_was_read_never_reaches_the_provenance(project):
    break_cell(narrow(project), "hang")
    with hanging(project, "tables") as process:
        project.append("plain.csv", "\n")
        (project / "fault").unlink()
        said = process.communicate()[0]
    assert process.returncode == 1
    assert "plain.csv changed during the run" in said


def test_tables_from_cells_that_snakemake_passed_over_fail_the_run(project):
    project.set("models.mf.factors", 5)
    run = project.attempt("tables", "--allowed-rules", "out_of_date", "tables")
    assert run.status == 1
    assert "without checking the cells" in run.said and "Results are in" not in run.said


def test_a_data_file_that_is_edited_after_a_plug_in_read_it_fails_the_run(project):
    narrow(project).edit("item_means.py", "damping.RATINGS", 'int(Path("w" + "1").read_text())')
    (project / "w1").write_text("5")
    project.run("tables")
    break_cell(project, "hang")
    with hanging(project, "tables") as process:
        (project / "w1").write_text("50")
        (project / "fault").unlink()
        said = process.communicate()[0]
    assert process.returncode == 1
    assert "w1 changed during the run" in said


def test_ctrl_c_while_a_job_is_starting_shows_no_traceback(project):
    break_cell(narrow(project), "")
    (project / "workflow/lib/sitecustomize.py").write_text(SLOW_START)
    with hanging(project) as process:
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[0]
    assert "The run did not finish" in said
    assert "Traceback" not in said and "KeyboardInterrupt" not in said and "failed" not in said


def test_a_syntax_error_beside_a_plug_in_is_named(project):
    project.append("item_means.py", "\ndef later():\n    import broken\n")
    (project / "broken.py").write_text("x = (\n")
    run = project.attempt()
    assert run.status == 1
    assert "broken.py, line 1" in run.said and "Traceback" not in run.said


def test_a_terminal_shows_one_bar_and_what_a_running_job_prints(project):
    break_cell(narrow(project), "hang")
    screen, terminal = pty.openpty()
    with hanging(project, CELL, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"The plug-in is waiting." not in shown:
            shown += os.read(screen, 4096)
        (project / "fault").unlink()
        with suppress(OSError):  # How Linux says that the other end has closed.
            while more := os.read(screen, 4096):
                shown += more
        assert process.wait() == 0
    os.close(screen)
    lines = [line.rpartition("\r")[2] for line in shown.decode().split("\r\n")]
    (bar,) = (line for line in lines if "%|" in line)
    assert "2/2 jobs" in bar and bar.rstrip().endswith("left")
