from pathlib import Path

import pytest

from shillbench.cli import main
from shillbench.config.plan import Plan
from shillbench.core.errors import InputError
from shillbench.pipeline.ownership import require_usable

OWN = "out/.cache/receipts/job.json"
RATINGS = "user,item,rating\na,b,3\na,c,4\n"


@pytest.fixture
def usable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def usable(*files, **config):
        for file in map(Path, files):
            file.parent.mkdir(parents=True, exist_ok=True)
            is_provenance = file.name == "provenance.json"
            file.write_text('{"versions": {"shillbench": "0.1.0"}}' if is_provenance else RATINGS)
        try:
            require_usable(Plan.of({"results": "out", **config}), [])
        except InputError as error:
            return str(error)
        return True

    return usable


@pytest.mark.parametrize(
    "files",
    [
        [],
        ["out/.DS_Store"],
        [OWN, "out/notes.txt"],
        ["out/provenance.json", "out/summary.tsv"],
        ["out/other/.cache/lock", "out/other/summary.tsv"],
        ["out/fetched/ml-1m.zip"],
    ],
)
def test_a_folder_that_is_new_empty_or_ours_is_used(usable, files):
    assert usable(*files, downloads="out/fetched") is True


@pytest.mark.parametrize("file", ["summary.tsv", "shop/features.tsv", ".cache/pip/x"])
def test_any_other_folder_is_refused(usable, file):
    assert f"holds {file}, which shillbench did not write" in usable(f"out/{file}")


@pytest.mark.parametrize(
    "file",
    [
        "out/shop/features.tsv",
        "out/summary.tsv",
        "out/.cache/r.csv",
        "out/demo/source-files/ratings.csv",
    ],
)
@pytest.mark.parametrize("through_link", [False, True])
def test_an_input_at_the_path_of_an_output_is_refused(usable, file, through_link):
    Path("link.csv").symlink_to(file)
    shop = {"ratings": "link.csv" if through_link else file}
    said = usable(OWN, file, datasets={"shop": shop}, sweep={"datasets": ["shop", "demo"]})
    assert f"{shop['ratings']} is an input, and lies where this sweep writes" in said


def test_a_file_that_a_plug_ins_setting_names_is_an_input(usable):
    Path("reader.py").write_text(
        "from shillbench.models.mf import Mf\nclass Own(Mf):\n    file: str"
    )
    own = {"own": {"use": "reader.py:Own", "file": "out/demo/features.tsv"}}
    said = usable(OWN, "out/demo/features.tsv", models=own, sweep={"models": ["own"]})
    assert "out/demo/features.tsv is an input" in said


def test_a_folder_below_a_file_is_refused(usable):
    assert "r.csv is a file" in usable("r.csv", results="r.csv/x")


def test_a_users_file_among_the_results_is_tracked_like_any_other(usable):
    file = "out/shop/source-files/ratings.csv"
    config = {"datasets": {"shop": {"ratings": file}}, "sweep": {"datasets": ["shop"]}}
    assert usable(OWN, file, **config) is True
    assert Plan.of({"results": "out", **config}).datasets["shop"].own_files() == [file]


def test_check_refuses_the_current_folder(usable, capsys):
    Path("my.yaml").write_text("results: .")
    assert main(["check", "my.yaml"]) == 1
    assert "holds my.yaml" in capsys.readouterr().err
