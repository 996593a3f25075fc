"""A run loses nothing of the user's, and writes none of their secrets down."""

import gzip
import os
import signal
import sys
import threading

import pytest

from tests.graph.test_endpoint import Stub
from tests.workflow.experiment import narrow
from tests.workflow.test_faults import hanging

SMALL = {"use": "demo", "generate": {"users": 40, "items": 30}}
SPY = """
from pydantic import SecretStr
from item_means import ItemMeans
import dataset

class Spy(ItemMeans):
    key: SecretStr
    region: str = ""

    def fit(self, ratings, seed):
        assert self.key.get_secret_value() == dataset.WORD + "-1" and dataset.WORD in self.region
        return super().fit(ratings, seed)
"""


def snapshot(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    ours = {".snakemake", "terminal.txt", "workflow"}
    return {
        file: (file.stat().st_mtime_ns, file.read_bytes())
        for file in files
        if not ours & set(file.relative_to(folder).parts)
    }


def test_a_folder_of_the_users_is_refused_and_left_as_it_was(project):
    (project / "summary.tsv").write_text("mine")
    before = snapshot(project.folder)
    run = project.attempt("--config", "results=.")
    assert run.status == 1
    assert "which shillbench did not write" in run.said and "Traceback" not in run.said
    assert snapshot(project.folder) == before


def test_a_dry_run_changes_no_file(project):
    (project / "results/notes.txt").write_text("mine")
    for file in ("notes.txt", "summary.tsv"):
        os.utime(project / "results" / file, (4 * 10**9,) * 2)
    project.set("seed", 1)
    before = snapshot(project.folder)
    assert "tables" in project.would_run()
    assert snapshot(project.folder) == before


def test_files_added_to_our_folders_stay_and_our_own_old_ones_go(project):
    narrow(project).set("datasets.plain", SMALL)
    project.run()
    folders = ["report-figures", "report-tables", "plain/source-files"]
    for folder in folders:
        (project / "results" / folder / "mine.svg").write_text("mine")
    assert project.would_run() == set()

    project.set("datasets.plain.generate.seed", 1)
    project.set("top_k", [5])
    assert {"source-plain", "report"} <= project.run().jobs
    for folder in folders:
        assert (project / "results" / folder / "mine.svg").read_text() == "mine"
    assert not [*(project / "results").glob("report-*/*top10*")]
    assert [*(project / "results").glob("report-*/*top5*")]

    (project / "results/plain/source-files/graph.nt").unlink()
    assert "source-plain" in project.would_run()


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Stub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_no_file_and_no_message_holds_a_token(project, endpoint):
    def leaks():
        files = (file for file in project.folder.rglob("*") if file.is_file())
        written = (file for file in files if file.name != "my.yaml")
        opened = {
            f: (gzip.decompress if f.suffix == ".gz" else bytes)(f.read_bytes()) for f in written
        }
        return [file for file, content in opened.items() if b"t0ken" in content]

    (project / "spy.py").write_text(SPY)
    (project / "dataset.py").write_text("WORD = 'nek0t'[::-1]")
    (project / "links.tsv").write_text("".join(f"film{n}\thttp://x/a\n" for n in range(1, 9)))
    echo = [sys.executable, "-c", "import sys; sys.exit(sys.argv)", "--key=t0ken-2", "{ratings}"]
    address = f"{endpoint.url}/t0ken-3?key=t0ken-4"
    shop = {"mapping": "links.tsv", "endpoint": address, "endpoint_pause": 0}
    narrow(project).set("datasets.plain", {"ratings": "plain.csv", **shop})
    grid = {"region": ["t0ken-5", "t0ken-6"]}
    project.set("models.mine", {"use": "spy.py:Spy", "key": "t0ken-1", "tune": grid})
    project.set("models.echo", {"use": "command", "run": echo})

    endpoint.faults.append({"status": 403, "body": f"No access to {address}"})
    assert "403" in project.attempt().said and not leaks()

    (project / "fault").write_text("hang")
    with hanging(project, "--config", "attacks={random: {fillers: 3}}") as process:
        os.killpg(process.pid, signal.SIGKILL)
    assert [*(project / ".snakemake/scripts").iterdir()] and not leaks()

    (project / "fault").unlink()
    project.run()
    assert [*(project / "downloads").rglob("*.nt.gz")] and not leaks()

    project.set("sweep.models", ["echo"])
    assert "--key=(withheld)" in project.attempt().said and not leaks()
