"""Finding a plug-in's class, and the modules of its own that it imports."""

import json
import sys

import pytest

from shillbench.attacks.base import Attack
from shillbench.config.plan import Plan
from shillbench.config.recipe import assemble
from shillbench.core.components import locate
from shillbench.core.errors import InputError

MINE = "from shillbench.attacks.random import Random\nclass Mine(Random):\n    {}\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    monkeypatch.setattr("shillbench.core.components._FOLDERS", [])

    def written(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    return written


def test_a_package_in_the_current_folder_is_found(write):
    write("corner_shop/attacks.py", MINE.format("pass"))
    assert locate("corner_shop.attacks:Mine", Attack, "use")[0].__name__ == "Mine"


@pytest.mark.parametrize(
    ("use", "body", "cause"),
    [
        ("mine.py", "pass", 'names no class. Write "file.py:Class"'),
        ("mine.Mine", "pass", "names no class"),
        ("mine.py:Mine", "def __init__(self, k=3): self.k = k", "Make each setting a field"),
        ("mine.py:Mine", "pool = 'simlar'", "Mine.pool: 'simlar' is not known"),
    ],
)
def test_mistakes_are_named(write, use, body, cause):
    write("mine.py", MINE.format(body))
    with pytest.raises(InputError, match=f"^attacks.a.use: .*{cause}"):
        locate(use, Attack, "attacks.a.use")


def test_a_plug_in_never_gets_the_module_of_another(write):
    for version in ("v1", "v2"):
        write(f"{version}/mine.py", f"import {version}_net\n" + MINE.format("pass"))
        write(f"{version}/{version}_net.py", "def built():\n    from layers import WIDTH\n")
        write(f"{version}/layers.py", f"WIDTH = {version!r}\n")
    assert locate("v1/mine.py:Mine", Attack, "use")
    with pytest.raises(InputError, match=r"v1/layers\.py would be taken for .*v2/layers\.py"):
        locate("v2/mine.py:Mine", Attack, "use")


PRIVATE = """
from pydantic import Field, SecretStr, field_validator
from shillbench.models.base import Model

class Mine(Model):
    key: SecretStr = SecretStr("")
    pin: SecretStr = SecretStr("unset")
    spare: SecretStr = SecretStr("its default")
    hidden: str = Field("default", exclude=True)
    percent: float = 1
    limit: float = float("inf")

    @field_validator("percent")
    @classmethod
    def as_share(cls, value):
        return value / 100

    def fit(self, ratings, seed):
        raise NotImplementedError
"""


def test_a_plug_in_gets_the_values_given_and_may_lie_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "private.py").write_text(PRIVATE)
    given = {"key": "abc123", "pin": "0042", "hidden": "given", "percent": 50}
    config = {"models": {"mine": {"use": "~/private.py:Mine", **given}}}
    recipe = Plan.of(config | {"sweep": {"models": ["mine"]}}).models["mine"]
    model = assemble(json.loads(json.dumps(recipe)))
    secrets = [field.get_secret_value() for field in (model.key, model.pin, model.spare)]
    assert secrets == ["abc123", "0042", "its default"]
    assert (model.hidden, model.percent, model.limit) == ("given", 0.5, float("inf"))
