from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.core.components import built_in
from shillbench.core.errors import InputError
from shillbench.data.profiles import Profiles
from shillbench.models.base import Fit, Model
from shillbench.models.shared.neural import Neural
from shillbench.testing.models import check_model
from tests.samples import from_ids, random_ratings

# A model that wraps a user's program has no defaults, and is checked with its example.
KINDS = {
    name: kind
    for name, kind in built_in(Model).items()
    if not any(field.is_required() for field in kind.model_fields.values())
}


def quick(kind):
    if issubclass(kind, Neural):
        pytest.importorskip("torch", reason="needs the extra `neural`")
        return kind(epochs=2, batches=2)
    return kind()


MODELS = {name: partial(quick, kind) for name, kind in KINDS.items()}


@pytest.mark.parametrize("name", MODELS)
def test_built_in_models_keep_the_contract(name):
    assert check_model(MODELS[name]()) == []
    assert MODELS[name]().folds_in


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("case", ["one rating", "all alike", "all at the bottom", "none"])
def test_degenerate_ratings_give_finite_scores(name, case):
    sample = random_ratings(0, users=9, items=6, density=0.8, levels=(0, 1, 2))
    ratings = {
        "one rating": from_ids(["u"], ["i"], [3]),
        "all alike": replace(sample, value=np.full(len(sample), 2.0), levels=np.array([2.0])),
        "all at the bottom": replace(sample, value=np.zeros(len(sample))),
        "none": sample.where(sample.value < 0),
    }[case]
    if not MODELS[name]().predicts_ratings and not len(ratings.liked()):
        with pytest.raises(InputError, match="it was given none"):
            MODELS[name]().fit(ratings, 0)
        return
    fit = MODELS[name]().fit(ratings, 0).fold_in(ratings.where(ratings.value < 0))
    scores = fit.scores(positions(len(ratings.users)))
    assert scores.shape == ratings.shape
    assert np.isfinite(scores).all()


@dataclass
class Table(Fit):
    table: np.ndarray
    fault: str

    def scores(self, users):
        scores = self.table[users]
        return scores + len(users) if self.fault == "batch" else scores

    def answer(self, eval_set, targets):
        result = super().answer(eval_set, targets)
        if self.fault == "answer":
            result.ranks.above[:] += 1
        return result

    def fold_in(self, removed):
        if self.fault == "fold_in":
            return replace(self, table=self.table + removed.item_count)
        if self.fault == "in place":
            self.table[removed.user, removed.item] += 1
        return self


CALLS = count()


class Faulty(Model):
    seeded = False

    fault: str

    def fit(self, ratings, seed):
        table = np.tile(ratings.item_mean, (len(ratings.users), 1))
        match self.fault:
            case "random":
                table += next(CALLS)
            case "seed":
                table += seed
            case "cold":
                table[ratings.user_count == 0] = np.nan
            case "square":
                table = table[:, : len(table)]
            case "writes":
                ratings.value[:] += 1
            case "raises":
                raise KeyError("u7")
        return Table(table, self.fault)

    def refit(self, clean, injections, eval_set, seed):
        if self.fault == "refit":
            return (
                self.fit(clean, seed).answer(eval_set, injection.targets)
                for injection in injections
            )
        return super().refit(clean, injections, eval_set, seed)


def test_a_plain_plug_in_passes():
    assert check_model(Faulty(fault="none")) == []


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("random", "same seed gave different scores"),
        ("seed", "seeded = False"),
        ("cold", "not finite"),
        ("square", "shape (20, 20)"),
        ("writes", "changed the ratings"),
        ("raises", "KeyError: 'u7'"),
        ("batch", "with the other users asked for"),
        ("answer", "`Fit.answer` disagrees with `Fit.scores` on the targets' ranks"),
        ("refit", "`Model.refit` disagrees"),
        ("fold_in", "users who were not folded in"),
        ("fold_in", "folds_in = False"),
        ("in place", "the fit that it was called on"),
    ],
)
def test_each_fault_is_named(fault, words):
    assert any(words in found for found in check_model(Faulty(fault=fault)))


@pytest.mark.parametrize("name", MODELS)
def test_accounts_without_ratings_move_nobody(name):
    """A defence leaves such rows behind."""
    ratings, model, users = random_ratings(3), MODELS[name](), positions(60)
    padded = ratings.joined(Profiles.of(9, [], [], []))
    scores = [model.fit(each, 0).scores(users) for each in (padded, ratings)]
    # Chiron has the same optimum either way, and stops within its tolerance of it.
    np.testing.assert_allclose(*scores, atol=getattr(model, "tolerance", 1e-5))
