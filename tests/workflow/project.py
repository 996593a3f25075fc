"""Drives real Snakemake on a copy of the project, and tells which jobs it ran."""

import logging
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
TREE = ["Snakefile", "config.yaml", "envs", "profiles", "resources", "workflow"]
LIBRARY = "workflow/lib/shillbench"

# Importing Snakemake is half of a short call, so calls are forked from a process that has done it.
# That process must not import shillbench, which each call is to take from its own copy.
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["snakemake.cli", "numpy", "pydantic", "tqdm", "filelock"])


@dataclass
class Run:
    status: int
    said: str
    """All that reached the terminal."""
    jobs: set[str]
    """The jobs that ran or would run, named as their logs are: cell-shop-none-0-random-0.1-mf."""


class Project:
    """A folder that holds a copy of the workflow, a config `my.yaml` and its results."""

    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    def create(cls, folder, config):
        project = cls(folder)
        project.folder.mkdir(parents=True, exist_ok=True)
        project.install()
        project.config = config
        return project

    def install(self):
        """Put new copies of the workflow's files in place of any that are there."""
        for name in TREE:
            if (ROOT / name).is_dir():
                shutil.rmtree(self / name, ignore_errors=True)
                without = shutil.ignore_patterns("__pycache__")
                shutil.copytree(ROOT / name, self / name, copy_function=shutil.copy, ignore=without)
            else:
                shutil.copy(ROOT / name, self / name)

    def copy(self, folder):
        shutil.copytree(self.folder, folder)
        for bytecode in Path(folder).rglob("*.pyc"):
            bytecode.chmod(0o644)  # Marks it as no older than its source, which spares a compile.
        return Project(folder)

    def __truediv__(self, name):
        return self.folder / name

    @property
    def config(self):
        return yaml.safe_load((self / "my.yaml").read_text())

    @config.setter
    def config(self, values):
        (self / "my.yaml").write_text(yaml.safe_dump(values, sort_keys=False))

    def set(self, key, value):
        """Change one setting, such as `sweep.sizes`."""
        config = section = self.config
        *path, last = key.split(".")
        for name in path:
            section = section.setdefault(name, {})
        section[last] = value
        self.config = config

    def edit(self, name, old, new):
        text = (self / name).read_text()
        assert old in text
        (self / name).write_text(text.replace(old, new))

    def append(self, name, text):
        with (self / name).open("a") as file:
            file.write(text)

    def call(self, *arguments, program="snakemake"):
        """Call `snakemake` or `shillbench` with exactly these arguments."""
        shutil.rmtree(self / ".snakemake/log", ignore_errors=True)
        work = (program, [str(word) for word in arguments], self.folder, self.environment())
        process = _forks.Process(target=_call, args=work)
        process.start()
        process.join()
        said = (self / "terminal.txt").read_text()
        logs = [log.read_text() for log in (self / ".snakemake/log").glob("*.log")]
        jobs = re.findall(r"^ +log: .*job-logs/(\S+)\.log$", "\n".join([said, *logs]), re.MULTILINE)
        return Run(process.exitcode, said, set(jobs))

    def attempt(self, *arguments, cores=1):
        return self.call("--configfile", "my.yaml", "--cores", cores, *arguments)

    def run(self, *arguments, cores=1):
        run = self.attempt(*arguments, cores=cores)
        assert run.status == 0, run.said
        return run

    def would_run(self, *arguments):
        return self.run("--dry-run", *arguments).jobs

    def start(self, *arguments, **streams):
        """`shillbench run` in a process group of its own, as a shell starts it."""
        command = [sys.executable, "-m", "shillbench", "run", "my.yaml", "--cores", "1", *arguments]
        streams = streams or {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment(),
            start_new_session=True,
            # Tests that run in a shell's background would pass on its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **streams,
        )

    def environment(self):
        environment = os.environ | {"PYTHONPATH": str(self / "workflow/lib")}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Each job would compile the library.
        return environment

    def tables(self, results="results"):
        return tables(self / results)


def tables(results):
    """The rows of each final table, but for the one of run times."""
    import pyarrow.parquet as pq

    swept = pq.read_table(results / "summary.parquet")["dataset"].unique().to_pylist()
    files = [*results.glob("*.parquet"), *(results / name / "features.parquet" for name in swept)]
    found = {str(file.relative_to(results)): pq.read_table(file).to_pylist() for file in files}
    assert found["summary.parquet"] and found.pop("times.parquet")
    return found


def _call(program, arguments, folder, environment):
    assert "shillbench" not in sys.modules
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.dont_write_bytecode = False
    sys.path.insert(0, environment["PYTHONPATH"])
    with open("terminal.txt", "wb") as terminal:
        os.dup2(terminal.fileno(), 1)
        os.dup2(terminal.fileno(), 2)
    if program == "snakemake":
        from snakemake.cli import main
    else:
        from shillbench.cli import main
    try:
        sys.exit(main(arguments))
    finally:
        logging.shutdown()  # As at any exit but a fork's.
