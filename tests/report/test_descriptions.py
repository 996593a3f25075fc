"""The settings that "What was tried" gives."""

import pytest

from shillbench.attacks.gradient import Gradient
from shillbench.report.page import render
from tests.report.sweeps import ONE_CELL, finish, invent

SECRET = "hunter2secret"


@pytest.fixture(scope="module")
def tried(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tried")
    (file := folder / f"{SECRET}.parquet").touch()
    command = {"use": "command", "run": ["true", "{ratings}", "{answer}", SECRET], "timeout": 77}
    attacks = {
        "disguised": {"use": "gradient", "disguise": 0.8},
        "mine": {"use": "imported", "file": str(file)},
        "searched": {"use": "optimized", "surrogate": {"use": "item_knn", "k": 7}},
        "searched_own": {"use": "optimized", "surrogate": command},
    }
    models = {
        "capped": {"use": "mf", "defence": "cap"},
        "loose": {"use": "mf", "defence": "loose_cap"},
        "tuned": {"use": "item_knn", "tune": {"k": [5, 20]}},
        "fixed": {"use": "chiron", "lambda": 0.5},
        "own": command,
    }
    sweep = {"attacks": ["gradient", "optimized", *attacks], "models": ["chiron", *models]}
    config = {"attacks": attacks, "models": models, "sweep": ONE_CELL | sweep}
    return finish(invent(folder, defences={"loose_cap": {"use": "cap", "ratio": 3}}, **config))


def test_a_variant_gives_the_settings_that_differ_with_their_meanings(tried):
    attacks, models = (tried.described.kinds[kind] for kind in ("Attacks", "Models"))
    assert attacks["disguised"] == (
        f"A variant of `gradient`. {attacks['gradient']} Here `disguise` is 0.8: the share of each "
        "profile that is copied from a genuine one."
    )
    assert attacks["gradient"] == Gradient.__doc__.partition("\n")[0]
    assert "`surrogate` is item_knn" in attacks["searched"]
    assert "`surrogate.k` is 7" in attacks["searched"]
    assert "`k` is tuned over [5, 20]" in models["tuned"]
    assert "`lambda` is 0.5" in models["fixed"]
    assert "Here" not in attacks["optimized"] + models["chiron"]


def test_each_cap_has_its_own_ratio(tried):
    kinds, defences_of = tried.described
    assert "`ratio` is 1.25" in defences_of["capped"] and "`ratio` is 3:" in defences_of["loose"]
    assert "In `capped`, `ratio` is 1.25" in kinds["Defences"]["cap"]
    assert "In `loose`, `ratio` is 3" in kinds["Defences"]["cap"]
    assert "<dfn>positive</dfn>" in render(tried, "")


def test_no_path_and_no_setting_of_a_command_is_given(tried):
    assert SECRET not in str(tried.described) and "77" not in str(tried.described)
