"""The contracts that `shillbench check` holds plug-ins to."""

import re

import numpy as np
import pytest
import yaml

from shillbench.attacks.random import Random
from shillbench.cli import check, main
from shillbench.config.files import load_config
from shillbench.config.plan import Plan
from shillbench.core.components import build
from shillbench.core.errors import InputError
from shillbench.models.base import Model
from shillbench.notebook import Bench
from shillbench.testing.attacks import check_attack
from shillbench.testing.plug_ins import check_plug_ins
from tests.samples import ROOT, from_ids, random_ratings

EXAMPLES = ROOT / "resources" / "examples"
SMALL = {"datasets": {"small": {"use": "demo", "generate": {"users": 40, "items": 30}}}}


@pytest.fixture
def examples(monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    return Plan.of(load_config(["plug_ins.yaml"]))


def test_the_examples_keep_their_contracts(examples):
    names = ["attacks.contrarian", "models.next_item", "models.surprise_svd", "models.best_rated"]
    assert check_plug_ins(examples) == [f"{name} keeps the contract." for name in names]


def test_the_next_item_example_follows_the_order_in_time(examples):
    user, item = zip(*["ax", "ay", "az", "bx", "bz", "cx"], strict=True)
    ratings = from_ids(user, item, [1] * 6, time=[1, 2, 3, 5, 4, 6])
    scores = build(examples.models["next_item"]["model"], Model).fit(ratings, 0).scores([2, 1])
    assert scores.tolist() == [[0, 1, 0], [0.8, 1, 0]]


def test_the_command_example_lists_the_best_unrated_items(examples):
    ratings = random_ratings(0)
    fit = build(examples.models["best_rated"]["model"], Model).fit(ratings, 0)
    count, rated = ratings.item_count, ratings.matrix().toarray() > 0
    damped = (ratings.item_mean * count + 10 * ratings.mean) / (count + 10)
    best = np.where(rated | (count == 0), -np.inf, damped).max(axis=1)
    assert damped[fit.scores(np.arange(60)).argmax(axis=1)] == pytest.approx(best)


def test_built_ins_are_not_plug_ins():
    assert check_plug_ins(Plan.of({"models": {"small": {"use": "mf", "factors": 2}}})) == []


def test_all_the_faults_are_given_under_their_keys(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from shillbench.models.base import Model\n"
        "class Mine(Model):\n"
        "    def fit(self, ratings, seed): raise KeyError('oops')\n"
    )
    use = f"{tmp_path}/mine.py:Mine"
    models = {"mine": {"use": use}, "mute": {"use": "command", "run": ["true", "{ratings}"]}}
    plan = Plan.of({"models": models, "attacks": {"a": {"use": "optimized", "surrogate": use}}})
    with pytest.raises(InputError) as error:
        check_plug_ins(plan)
    surrogate, mine, mute = str(error.value).splitlines()
    assert surrogate.startswith("attacks.a.surrogate: ")
    assert (
        mine.startswith("models.mine: ")
        and f"KeyError: 'oops' ({tmp_path}/mine.py, line 3)" in mine
    )
    assert mute.startswith("models.mute: ") and "wrote no answer" in mute


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("Table(ratings.item_mean)", "returned NoneType"),
        ("self.means = ratings.item_mean", r"assigns to `self` \(.*mine.py, line 7\)"),
        ("return Table(ratings.matrix())", "sparse matrix"),
        ("return Table(np.zeros(ratings.shape))", "median score is 0.*predicts_ratings = False"),
        ("return Table(np.ones((40, 3)))", "must return finite numbers of shape"),
    ],
)
def test_a_first_try_at_a_model_gets_one_line(tmp_path, body, fault):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "from shillbench.models.base import Fit, Model\n"
        "class Table(Fit):\n"
        "    def __init__(self, table): self.table = table\n"
        "    def scores(self, users): return self.table[users]\n"
        "class Mine(Model):\n"
        f"    def fit(self, ratings, seed): {body}\n"
    )
    with pytest.raises(InputError, match=f"^models.mine: .*{fault}.*$"):
        check_plug_ins(Plan.of({"models": {"mine": {"use": f"{tmp_path}/mine.py:Mine"}}}))


def test_a_detector_must_repeat_itself(tmp_path):
    (tmp_path / "dice.py").write_text(
        "import numpy as np\n"
        "from shillbench.defences.base import Detector\n"
        "class Dice(Detector):\n"
        "    seed: int | None = None\n"
        "    def suspicion(self, ratings, features):\n"
        "        return np.random.default_rng(self.seed).random(len(ratings.users))\n"
    )
    dice = {"use": f"{tmp_path}/dice.py:Dice", "threshold": 0.9}
    seeded = Plan.of({"defences": {"dice": dice | {"seed": 1}}})
    assert check_plug_ins(seeded) == ["defences.dice keeps the contract."]
    with pytest.raises(InputError, match=r"defences\.dice: .*different scores"):
        check_plug_ins(Plan.of({"defences": {"dice": dice}}))


def test_imported_profiles_are_tried_on_the_dataset(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(check, "_count_jobs", lambda args: 0)
    Bench("small", **SMALL).forge("average", 0.1).table().to_parquet("theirs.parquet")

    def checked(size):
        attacks = {"theirs": {"use": "imported", "file": "theirs.parquet"}}
        sweep = {"datasets": ["small"], "attacks": ["theirs"], "sizes": [0.05, size]}
        (tmp_path / "my.yaml").write_text(
            yaml.safe_dump(SMALL | {"attacks": attacks, "sweep": sweep})
        )
        return main(["check", "my.yaml"])

    assert checked(0.1) == 0
    assert "attacks.theirs keeps the contract." in capsys.readouterr().out
    assert checked(0.2) == 1
    assert re.search(r"attacks\.theirs: On dataset small: .*needs 8", capsys.readouterr().err)


class Unseeded(Random):
    def rate_fillers(self, fillers, known, rng):
        return np.random.default_rng().choice(known.levels, len(fillers))


class Vandal(Random):
    def rate_fillers(self, fillers, known, rng):
        known.value[:] = known.top
        return known.item_mean[fillers]


class Stateful(Random):
    def forge_each(self, briefs):
        rng = np.random.default_rng(0)
        return (
            self.profiles(b, range(b.count), [7] * b.count, rng.normal(3, 2, b.count))
            for b in briefs
        )


class AlwaysPushes(Random):
    def target_rating(self, known):
        return known.top


class GraphBlind(Random):
    def candidates(self, brief):
        return brief.best(brief.known.item_count)


class Crashes(Random):
    def candidates(self, brief):
        return brief.relatedness[brief.pool]


@pytest.mark.parametrize(
    ("attack", "fault"),
    [
        (Unseeded(), "Two runs gave different profiles"),
        (Vandal(), "changed the ratings"),
        (Stateful(), "changed with the other targets"),
        (AlwaysPushes(intent="nuke"), "against its intent"),
        (GraphBlind(), "A graph changed nothing"),
        (Crashes(), "It raised TypeError"),
    ],
)
def test_the_attack_contract_finds(attack, fault):
    assert fault in check_attack(attack)[0]
