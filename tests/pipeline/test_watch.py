"""What a job's receipt records of the user's own code, however that code reaches its files."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from shillbench.pipeline import code, receipts
from shillbench.pipeline.digests import digest
from tests.samples import ROOT

JOB = """
import json, subprocess, sys
from functools import partial
from shillbench.core.components import _class_at
from shillbench.pipeline import receipts
from shillbench.pipeline.digests import digest, read_record
from shillbench.pipeline.watch import Watch

spec, component = json.loads(sys.argv[1])
earlier = read_record(receipts.path_of(spec)) or {"used": {}}
watch = Watch(spec, [component], partial(digest, cache=spec["cache"]), earlier["used"])
if component["use"].endswith(".py:fit"):
    _class_at(component["use"])(**component["settings"])
elif component["settings"]["run"][0] == "bash":
    subprocess.run(component["settings"]["run"], check=True)
receipts.record(spec, {}, watch.used())
"""
FILES = {
    "plugins/near.py": "X = 1",
    "plugins/kit/__init__.py": "__all__ = ['part']",
    "plugins/kit/part.py": "X = 1",
    "lib/far.py": "X = 1",
    "data/w.txt": "1",
    "tool/fit.py": "import conf\nfrom deep.down import part",
    "tool/conf.py": "WEIGHTS = 'data/w.txt'",
    "tool/deep/down/part.py": "X = 1",
    "tool/run.sh": "# See data/w.txt\nRscript R/model.R",
    "R/model.R": "x <- 1",
    "vendor/big.py": "",
    "vendor/big-1.dist-info/RECORD": "big.py,,\n",
    "notes.txt": "",
}


@pytest.fixture
def finish(tmp_path, monkeypatch):
    """Run a component as a job would. Returns a function that says why it has to run again."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    pq.write_table(pa.table({"w": [1]}), "data/w.parquet")
    with closing(sqlite3.connect("w.db")) as database:
        database.execute("create table t (w)")

    def finish(use, settings, job="job"):
        spec = receipts.job_spec(job, {}, __file__, [], "results", "results/.cache")
        spec["sources"] = {str(file.absolute()): None for file in Path("plugins").glob("mine.py")}
        given = json.dumps([spec, {"use": use, "settings": settings, "files": []}])
        environment = os.environ | {"PYTHONPATH": str(ROOT / "workflow/lib")}
        subprocess.run([sys.executable, "-c", JOB, given], env=environment, check=True)

        def why():
            code.syntax.cache_clear()
            return receipts.why_rerun(spec, partial(digest, cache="results/.cache"))

        return why

    return finish


def plug_in(finish, body, top="", job="job"):
    head = "import importlib, os, pathlib, sqlite3, subprocess, sys, tempfile"
    Path("plugins/mine.py").write_text(f"{head}\n{top}\ndef fit(folder):\n    {body}\n")
    return finish("plugins/mine.py:fit", {"folder": "data"}, job)


def edit(name):
    with open(name, "a") as file:
        file.write("\nY = 2\n")


@pytest.mark.parametrize(
    ("top", "body", "file"),
    [
        ("", "open(folder + '/' + 'w' + '.txt').read()", "data/w.txt"),
        ("", "sys.path.insert(0, 'lib'); import far", "lib/far.py"),
        ("", "importlib.import_module('ne' + 'ar')", "plugins/near.py"),
        ("from kit import *", "part.X", "plugins/kit/part.py"),
        ("", "sqlite3.connect('file:w' + '.db?mode=ro', uri=True).close()", "w.db"),
        ("import pyarrow.parquet as pq", "pq.ParquetFile(f'{folder}/w.parquet')", "data/w.parquet"),
        ("", "os.system('cat data/' + 'w%s.txt' % '')", "data/w.txt"),
        ("", "os.path.exists('new') or open('new', 'w').close(); open('new').read()", "new"),
        ("", "open('new').read() if os.path.exists('new') else open('new', 'w').close()", "new"),
        ("", "list(pathlib.Path(folder).glob('*.csv'))", "data/new.csv"),
        ("", "os.path.exists('extra.txt')", "extra.txt"),
        ("", "subprocess.run([sys.executable, 'lib/f' + 'ar.py'])", "lib/far.py"),
        ("", "sys.path.append('vendor'); import big", "vendor/big-1.dist-info/RECORD"),
    ],
)
def test_a_file_that_a_plug_in_used_counts(finish, top, body, file):
    why = plug_in(finish, body, top)
    edit("notes.txt")
    assert why() is None
    edit(file)
    assert why()


def test_what_a_plug_in_writes_and_comments_in_its_modules_do_not_count(finish):
    scratch = "tempfile.TemporaryDirectory() as d"
    why = plug_in(
        finish,
        "open('fit.log', 'a').write('x'); import near\n"
        f"    with {scratch}: os.system(f'echo 1 >{{d}}/x'); open(f'{{d}}/x').read()",
    )
    os.remove("fit.log")
    with open("plugins/near.py", "a") as file:
        file.write("  # Why.")
    assert why() is None


@pytest.mark.parametrize(
    ("run", "counted", "ignored"),
    [
        (
            ["python", "tool/fit.py"],
            ["tool/conf.py", "tool/deep/down/part.py", "data/w.txt"],
            "R/model.R",
        ),
        (["python", "-m", "tool.fit"], ["tool/fit.py", "tool/conf.py"], "lib/far.py"),
        (["sh", "-c", "sh tool/run.sh {ratings}"], ["tool/conf.py", "R/model.R"], "data/w.txt"),
    ],
)
def test_the_source_beside_a_commands_script_and_what_it_names_count(finish, run, counted, ignored):
    for file in counted:
        why = finish("shillbench.models.command:Command", {"run": run})
        edit(ignored)
        assert why() is None
        edit(file)
        assert why().file == file


@pytest.mark.parametrize(
    "body",
    [
        "c = sqlite3.connect('log.db'); c.execute(f'create table t{os.getpid()} (a)'); c.close()",
        "os.makedirs('logs', exist_ok=True); open(f'logs/{len(os.listdir(\"logs\"))}.txt', 'w')",
        "open('fit.log', 'a').write('x')",
        "open('cache', 'a').write('x'); open('cache').read()",
        "os.system('echo $$ >data/made.txt'); open('data/made.txt').read()",
    ],
)
def test_jobs_that_change_a_file_do_not_outdate_each_other(finish, body):
    first, second = (plug_in(finish, body, job=name) for name in ("first", "second"))
    assert first() is None and second() is None


def test_a_source_file_that_changes_during_a_job_is_the_jobs_own_only_the_second_time(finish):
    command = "shillbench.models.command:Command", {"run": ["bash", "tool/make.sh"]}
    Path("tool/make.sh").write_text("echo X = $$ >tool/conf.py; echo $$ >tool/new.sql")
    assert finish(*command)().file == "tool/conf.py"
    why = finish(*command)
    assert why() is None
    edit("tool/conf.py")
    assert why()


def test_a_setting_that_looks_like_a_file_name_is_not_recorded(finish):
    Path("plugins/mine.py").write_text("def fit(key):\n    pass")
    finish("plugins/mine.py:fit", {"key": "s3cret.tok"})
    assert "s3cret" not in Path("results/.cache/receipts/job.json").read_text()
