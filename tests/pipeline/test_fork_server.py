"""The fork server and its client, on small scripts."""

import json
import os
import signal
import stat
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from shillbench.pipeline.fork_client import NEEDS_NEW_PROCESS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Jobs are forked only on Linux.")

STARTER = """
import json, sys
from shillbench.pipeline import fork_server
print(json.dumps(fork_server.start()), flush=True)
sys.stdin.read()
"""
NOTING = """
import os, sys, time
forked = "is_forked" in globals()
def note(*words):
    with open(os.environ["NOTES"], "a") as file:
        print(*words, file=file)
"""


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def serving(folder):
    """A process that stands for Snakemake's, and the words before each of its jobs' commands."""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", STARTER],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as main:
        yield main, json.loads(main.stdout.readline())


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "numpy.py").write_text("raise SystemExit('Not the library.')")
    with serving(folder) as (_, words):
        yield words


def start(words, folder, code, **variables):
    (folder / "script.py").write_text(NOTING + code)
    return subprocess.Popen(
        [*words, sys.executable, folder / "script.py"],
        env=os.environ | {"NOTES": str(folder / "notes")} | variables,
        stderr=subprocess.PIPE,
        text=True,
    )


def run(words, folder, code, **variables):
    """The exit status, the script's notes and what reached the terminal."""
    job = start(words, folder, code, **variables)
    said = job.communicate()[1]
    return job.returncode, (folder / "notes").read_text().splitlines(), said


def test_a_job_has_the_libraries_and_its_own_environment_and_leaves_nothing_to_the_next(
    words, tmp_path
):
    code = """
note(forked, "numba" in sys.modules, os.getenv("OWN", "")[-4:], hasattr(os, "left"))
os.left = True
"""
    run(words, tmp_path, code, OWN="x" * 100_000 + "café")
    assert run(words, tmp_path, code) == (0, ["True True café False", "True True  False"], "")


@pytest.mark.parametrize(
    ("ending", "status"), [("sys.exit(3)", 3), ("os.kill(os.getpid(), 15)", -15)]
)
def test_a_job_that_fails_or_dies_is_run_once_and_gives_its_status(words, tmp_path, ending, status):
    assert run(words, tmp_path, f"note(forked)\n{ending}") == (status, ["True"], "")


@pytest.mark.parametrize(
    ("ending", "status", "message"),
    [
        (f"sys.exit({NEEDS_NEW_PROCESS} * forked)", 0, ""),
        ("import absent", 1, "No module named 'absent'"),
        ("sys.exit('The disk is full.')", 1, "The disk is full."),
    ],
)
def test_a_job_that_needs_a_new_process_or_the_terminal_gets_it(
    words, tmp_path, ending, status, message
):
    found, notes, said = run(words, tmp_path, f"note(forked)\n{ending}")
    assert (found, notes) == (status, ["True", "False"]) and message in said


def first_note(folder):
    wait_until(lambda: (folder / "notes").exists() and (folder / "notes").read_text())
    return (folder / "notes").read_text()


def test_killing_the_client_ends_its_job_and_no_other(words, tmp_path):
    (tmp_path / "other").mkdir()
    waiting = "note(os.getpid())\nwhile os.path.exists(__file__): time.sleep(0.02)"
    with start(words, tmp_path, waiting) as client:
        job = psutil.Process(int(first_note(tmp_path)))
        with start(words, tmp_path / "other", waiting) as other:
            first_note(tmp_path / "other")
            client.terminate()
            wait_until(lambda: not job.is_running())
            (tmp_path / "other/script.py").unlink()
    assert other.returncode == 0


def test_if_the_server_is_killed_a_job_runs_again_once_its_first_process_has_ended(tmp_path):
    code = "note(forked)\ntime.sleep(forked / 2)\nnote('ended')"
    with serving(tmp_path) as (main, words), start(words, tmp_path, code) as client:
        first_note(tmp_path)
        psutil.Process(main.pid).children()[0].kill()
        client.wait()
    assert (tmp_path / "notes").read_text().split() == ["True", "ended", "False", "ended"]
    assert client.returncode == 0 and not Path(words[-1]).parent.exists()


def test_without_a_server_a_job_starts_as_usual(words, tmp_path):
    assert run([*words[:-1], tmp_path / "none"], tmp_path, "note(forked)") == (0, ["False"], "")


def test_no_other_user_can_reach_the_socket(words):
    assert stat.S_IMODE(Path(words[-1]).parent.stat().st_mode) == 0o700


def test_the_server_ends_when_the_run_is_killed(tmp_path):
    with serving(tmp_path) as (main, words):
        (server,) = psutil.Process(main.pid).children()
        main.kill()
        wait_until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
    assert not Path(words[-1]).parent.exists()


def test_after_ctrl_c_the_run_waits_for_its_jobs_to_clean_up(tmp_path):
    code = """
try:
    note("began")
    time.sleep(300)
finally:
    time.sleep(0.3)
    note("cleaned up")
"""
    with serving(tmp_path) as (main, words), start(words, tmp_path, code):
        first_note(tmp_path)
        os.killpg(main.pid, signal.SIGINT)
        main.wait()
        assert (tmp_path / "notes").read_text() == "began\ncleaned up\n"
    assert not Path(words[-1]).parent.exists()
