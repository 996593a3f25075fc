"""numba's cache, as the jobs of a shared or read-only install meet it."""

import os
import subprocess
import sys

import pytest

from shillbench.core.locks import lock

CALLEE = "from shillbench.core.kernels import kernel\n@kernel\ndef step(x):\n    return x + 1\n"
CALLER = """from callee import kernel, step
@kernel
def twice(x):
    return step(step(x))
"""
JOB = "from caller import twice; print(twice({}), len(twice.stats.cache_hits))"
NO_FLOCK = """import errno, fcntl
def flock(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = flock
"""


@pytest.fixture
def jobs(tmp_path, request):
    """Run jobs at once. Each gives its result, and whether that came from the cache."""
    install = tmp_path / "install"
    install.mkdir()
    (install / "callee.py").write_text(CALLEE)
    (install / "caller.py").write_text(CALLER)

    def jobs(*values, cache=tmp_path / "cache", setup=""):
        library = str(request.config.rootpath / "workflow/lib")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": library}
        commands = [[sys.executable, "-B", "-c", setup + JOB.format(value)] for value in values]
        started = [
            subprocess.Popen(command, cwd=install, env=environment, stdout=subprocess.PIPE)
            for command in commands
        ]
        outputs = [job.communicate(timeout=300)[0].decode().strip() for job in started]
        assert sorted(os.listdir(install)) == ["callee.py", "caller.py"]
        return outputs

    return jobs


def test_jobs_share_compiled_code_until_a_kernel_in_another_file_changes(jobs, tmp_path):
    assert jobs(1, 1.5) == ["3 0", "3.5 0"]
    assert jobs(1, 1.5) == ["3 1", "3.5 1"]
    (tmp_path / "install/callee.py").write_text(CALLEE.replace("+ 1", "+ 5"))
    assert jobs(1) == ["11 0"]


def test_a_job_with_nowhere_to_write_still_runs(jobs, tmp_path):
    assert jobs(1, cache=tmp_path / "install/callee.py/not-a-folder") == ["3 0"]


def test_a_job_that_cannot_get_the_lock_runs_and_saves_nothing(jobs, tmp_path):
    jobs(1)
    first, second = (lock(folder / "lock", 1) for folder in tmp_path.glob("cache/shillbench/*"))
    with first, second:
        assert jobs(1.5) == ["3.5 0"]
    assert jobs(1.5) == ["3.5 0"]


def test_without_flock_a_job_runs_and_saves_nothing(jobs):
    assert jobs(1, setup=NO_FLOCK) == ["3 0"]
    assert jobs(1) == ["3 0"]
