import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shillbench.config.files import load_config
from shillbench.config.plan import Plan
from shillbench.core.errors import InputError
from shillbench.core.withheld import redacted, revealed, secrets, shareable, withheld
from shillbench.pipeline.provenance import provenance
from shillbench.pipeline.wiring import JobSettings
from shillbench.report.page import render
from tests.report.sweeps import ONE_CELL, finish, invent

PLUG_IN = """
from shillbench.models.base import Model

class Own(Model):
    key: str = ""
    account: str = ""

    def fit(self, ratings, seed):
        raise NotImplementedError
"""
COMMAND = {"use": "command", "run": [sys.executable, "--token=SECRET", "{ratings}"]}


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """The provenance of a config with a secret in each place where users keep one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "SECRETS").mkdir()
    for name in ("ratings.csv", "map.tsv", "SECRET.txt", "SECRETS/key"):
        (tmp_path / name).write_text("user,item,rating\na,b,3\n")
    (tmp_path / "own.py").write_text(PLUG_IN)
    command = COMMAND | {"run": [*COMMAND["run"], "./SECRET.txt"], "reads": ["SECRETS"]}
    shop = {"ratings": "ratings.csv", "mapping": "map.tsv"}
    config = {
        "datasets": {"shop": shop | {"endpoint": "https://kg.invalid/SECRET/q?key=SECRET#SECRET"}},
        "attacks": {"probe": {"use": "optimized", "surrogate": "program"}},
        "models": {
            "program": command,
            "own": {"use": "own.py:Own", "key": "SECRET", "tune": {"account": ["SECRET", "b"]}},
            "url": {"use": "mf", "factors": 7},
        },
        "sweep": {"datasets": ["shop"], "attacks": ["probe"], "models": ["program", "own", "url"]},
    }
    settings = JobSettings(Plan.of(config)).tables(None)["provenance"]
    return provenance(settings["config"], settings["files"], settings["cache"])


def test_the_provenance_holds_no_secret_and_still_shows_a_change(recorded):
    models = recorded["config"]["models"]
    assert "SECRET" not in re.sub(r"SECRET\.txt|SECRETS", "", json.dumps(recorded))
    first, second = models["own"]["tune"]["account"]
    assert first == models["own"]["model"]["settings"]["key"] != second


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(), st.lists(st.text() | st.integers()))
def test_what_is_withheld_can_be_revealed_again(key, more):
    values = {"model": {"use": "a.py:A", "settings": {"key": key, "more": more}, "files": []}}
    assert withheld(values) != values
    assert revealed(withheld(values), secrets(values)) == values


def test_a_message_loses_the_words_of_a_secret_and_keeps_the_rest():
    run = [
        sys.executable,
        "--token=s3cr3t-K3y",
        "--url=https://h.invalid/?k=a%2Fb%2Fcdefg",
        "{users}",
    ]
    command = {"use": "shillbench.models.command:Command", "settings": {"run": run}, "files": []}
    message = f"{sys.executable}: bad --token s3cr3t-K3y for a/b/cdefg and all users"
    expected = f"{sys.executable}: bad --token (withheld) for a/b/(withheld) and all users"
    assert redacted(message, command) == expected


@pytest.mark.parametrize(
    ("argument", "echo", "left"),
    [
        ("-pHUNTERtwo22", "HUNTERtwo22", "(withheld)"),
        ("Bearer TOKabc123", "a%20TOKabc123x", "a%20(withheld)x"),
        ("--k=ab3/Xy9+q/Zk1/w0==", "ab3/Xy9+q/Zk1/w0==", "(withheld)"),
        ("--k=ab3/Xy9+q/Zk1/w0==", "?k=ab3%2FXy9%2Bq%2FZk1%2Fw0%3D%3D", "?k=(withheld)"),
    ],
)
def test_a_token_is_found_in_the_forms_that_programs_repeat_it_in(argument, echo, left):
    settings = {"run": ["fit", argument]}
    command = {"use": "shillbench.models.command:Command", "settings": settings, "files": []}
    assert redacted(echo, command) == left


def test_a_fault_in_a_plug_ins_setting_does_not_repeat_it(recorded):
    with pytest.raises(InputError, match=r"models.own.key: Input should be a valid string\.$"):
        Plan.of({"models": {"own": {"use": "own.py:Own", "key": ["SECRET"]}}})


def test_public_addresses_stay():
    config = Plan.of(load_config([], "sasha")).resolved()
    assert withheld(config) == config


def test_no_secret_is_left(recorded):
    assert {"SECRET.txt", "SECRETS/key"} <= set(recorded["inputs"])
    assert "SECRET" not in json.dumps(shareable(recorded))
    assert "(withheld " not in json.dumps(shareable(recorded))


def test_the_rest_is_kept(recorded):
    shared = shareable(recorded)
    models = shared["config"]["models"]
    assert models["url"]["model"]["settings"]["factors"] == 7
    assert models["own"]["model"]["use"] == "own.py:Own"
    assert shared["config"]["datasets"]["shop"]["endpoint"].startswith("https://kg.invalid/")
    assert set(shared["inputs"]) == {"ratings.csv", "map.tsv"}


def test_the_page_has_no_setting_of_a_command(tmp_path):
    plan = invent(tmp_path, models={"program": COMMAND}, sweep=ONE_CELL | {"models": ["program"]})
    assert "SECRET" not in render(finish(plan), "")
