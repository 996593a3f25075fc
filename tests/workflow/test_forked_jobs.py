"""Which jobs of a local run are forked, and that it changes no result."""

import shutil
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Jobs are forked only on Linux.")

NOTE_NEW_PROCESSES = """
import atexit, sys

@atexit.register
def note():
    if job := getattr(sys.modules["__main__"], "snakemake", None):
        with open("new-processes", "a") as file:
            print(job.wildcards.get("model") or job.rule, file=file)
"""


@pytest.mark.parametrize(
    ("temporary", "started_anew"),
    [(None, {"mine"}), ("too long for a socket " * 6, {"mine", "mf", "forge", "tables"})],
    ids=["usual", "no server"],
)
def test_only_the_users_code_needs_a_new_process(project, monkeypatch, temporary, started_anew):
    if temporary:
        (project / temporary).mkdir()
        monkeypatch.setenv("TMPDIR", str(project / temporary))
    (project / "workflow/lib/sitecustomize.py").write_text(NOTE_NEW_PROCESSES)
    tables = project.tables()
    shutil.rmtree(project / "results/plain/none/hop0/random")
    with project.start("tables") as process:
        said = process.communicate()[0]
    assert process.returncode == 0, said
    assert set((project / "new-processes").read_text().split()) == started_anew
    assert project.tables() == tables
    assert not list(project.folder.glob("*/shillbench-*"))
