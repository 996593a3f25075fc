import hashlib
import io
import threading
import tomllib
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from packaging.requirements import Requirement

from shillbench.config.files import load_config
from shillbench.config.plan import Plan
from shillbench.core.errors import InputError
from shillbench.data.catalogue import catalogue
from shillbench.data.io.download import provide
from shillbench.data.settings import Download
from tests.samples import ROOT, real

HELLO = b"hello\n"
GIT_ID = "git:ce013625030ba8dba906f756967f9e9ca394464a"


def sha256(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The address of a server on loopback, which serves tmp_path/site."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "site").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_files_are_fetched_once_and_unpacked(tmp_path, site):
    archive = zipped({"set/r.csv": "1,2,3", "set/other": ""})
    (tmp_path / "site/a.zip").write_bytes(archive)
    (tmp_path / "site/b.tsv").write_bytes(HELLO)
    wanted = [
        Download(name="a.zip", url=f"{site}/a.zip", digest=sha256(archive), unpack=["set/r.csv"]),
        Download(name="deep/b.tsv", url=f"{site}/b.tsv", digest=GIT_ID),
    ]
    for folder in (tmp_path / "first", tmp_path / "offline"):
        provide(wanted, tmp_path / "store", folder)
        found = {file.name: file.read_bytes() for file in folder.iterdir()}
        assert found == {"r.csv": b"1,2,3", "b.tsv": HELLO}
        for file in (tmp_path / "site").iterdir():
            file.unlink()


@pytest.mark.parametrize(("served", "cause"), [(None, "404"), (HELLO[:3], "should have git:")])
def test_a_failed_download_says_what_to_put_where(tmp_path, site, served, cause):
    if served:
        (tmp_path / "site/a").write_bytes(served)
    wanted = [Download(name=name, url=f"{site}/{name}", digest=GIT_ID) for name in "ab"]
    with pytest.raises(InputError, match=cause) as failure:
        provide(wanted, tmp_path / "store", tmp_path / "out")
    for name in "ab":
        assert f"{site}/{name}\n    as {tmp_path / 'store' / name}" in str(failure.value)
    assert not list((tmp_path / "store").iterdir())


def test_a_wrong_file_in_the_store_is_refused_and_left_alone(tmp_path, site):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(InputError, match="Move it away"):
        provide([Download(name="a", url=site, digest=GIT_ID)], tmp_path, tmp_path / "out")
    assert (tmp_path / "a").read_text() == "mine"


def test_a_wheel_comes_through_pip(tmp_path, monkeypatch):
    name = "sample-1.0-py3-none-any.whl"
    wheel = zipped(
        {
            "sample/r.inter": "1\t2\t3",
            "sample-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n",
            "sample-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\n",
        }
    )
    (tmp_path / name).write_bytes(wheel)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    wanted = Download(name=name, pip="sample==1.0", digest=sha256(wheel), unpack=["sample/r.inter"])
    provide([wanted], tmp_path / "store", tmp_path / "out")
    assert (tmp_path / "out/r.inter").read_text() == "1\t2\t3"


def test_pip_is_installed_with_shillbench():
    """An environment that `uv venv` makes has no pip of its own."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "pip" in {Requirement(text).name for text in project["dependencies"]}


def test_a_download_stays_in_its_folder():
    with pytest.raises(InputError, match="stays inside"):
        Download.parse({"name": "../a", "pip": "a==1", "digest": GIT_ID}, "download")


def needed(plan, name):
    origin = plan.datasets[name].source()["origin"]
    return [Download(**file) for file in origin["download"]]


@pytest.mark.parametrize("name", [name for name in catalogue("") if name != "demo"])
def test_a_built_in_dataset_fetches_just_the_files_that_it_reads(name):
    plan = Plan.of({"sweep": {"datasets": [name], "models": ["mf"]}})
    settings = plan.datasets[name].settings
    made = {path.rpartition("/")[2] for f in needed(plan, name) for path in f.unpack or [f.name]}
    assert made == {path.rpartition("/")[2] for path in [*settings.ratings, *settings.files()]}
    assert settings.terms and not plan.datasets[name].own_files()


def test_the_sasha_preset_is_the_papers_grid():
    assert len(Plan.of(load_config([], "sasha")).cells) == 126 * 3


def test_the_published_yahoo_files_have_the_pinned_digests(tmp_path):
    store = real("yahoo_23MB").parent
    wanted = needed(Plan.of(load_config([], "sasha")), "yahoo_movies")
    assert all((store / file.name).exists() for file in wanted)
    provide(wanted, store, tmp_path)
    assert len(list(tmp_path.iterdir())) == 3
