"""What every model must do, checked on small generated ratings. Built-ins and plug-ins alike."""

from collections.abc import Callable, Iterator

import numpy as np

from shillbench.core.arrays import Floats, Index, positions
from shillbench.core.randomness import stream
from shillbench.core.ranking import TIE
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import DAY, Ratings
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result
from shillbench.testing.faults import faults_in

SEED = 7
DEPTH = 5
ROUNDING = 1e-5
"""How much a score may depend on the other users in its batch, which allows for float32."""


def check_model(model: Model) -> list[str]:
    """One sentence for each way in which a model breaks the contract; empty if it passes."""
    tall, wide = _sample(48, 30, [1, 2, 3, 4, 5]), _sample(20, 37, [-1, -0.5, 0, 0.5, 1, 1.5, 2])
    cases: list[tuple[Check, str, Ratings]] = [
        (_is_deterministic, "48 users x 30 items", tall),
        (_is_deterministic, "20 users x 37 items, rated from -1 to 2", wide),
        (_answer_matches_scores, "48 users x 30 items", tall),
        (_refit_matches_fit, "48 users x 30 items", tall),
        (_folds_in, "48 users x 30 items", tall),
    ]
    if not model.predicts_ratings:
        clicks = wide.as_clicks()
        cases.append((_is_deterministic, "data with no ratings", clicks))
    return faults_in(
        (f"On {data}, some with one rating or none", check(model, ratings))
        for check, data, ratings in cases
    )


Check = Callable[[Model, Ratings], Iterator[str]]


def _is_deterministic(model: Model, ratings: Ratings) -> Iterator[str]:
    given = {name: np.copy(array) for name, array in ratings.arrays().items()}
    fit = model.fit(ratings, SEED)
    scores = _scores(fit, ratings)
    if not all(np.array_equal(given[name], array) for name, array in ratings.arrays().items()):
        yield "`fit` changed the ratings that it was given. Work on a copy."
        return
    if not np.array_equal(scores, _scores(model.fit(ratings, SEED), ratings)):
        yield "Two fits with the same seed gave different scores. Draw from `seed` alone."
        return
    other = _scores(model.fit(ratings, SEED + 1), ratings)
    if not model.seeded and not np.array_equal(scores, other):
        yield "Another seed gave other scores, though the model sets `seeded = False`."
    some = positions(len(scores))[1::3]
    if not np.allclose(_scores(fit, ratings, some), scores[some], ROUNDING, ROUNDING):
        yield "A user's scores changed with the other users asked for, or after a later fit."


def _answer_matches_scores(model: Model, ratings: Ratings) -> Iterator[str]:
    train, eval_set, injections = _experiment(ratings)
    fit = model.fit(train, SEED)
    for targets in [*positions(len(train.items))[::4, None], injections[-1].targets]:
        reference = Fit.answer(fit, eval_set, targets)
        if part := _difference(fit.answer(eval_set, targets), reference, eval_set, targets):
            yield f"`Fit.answer` disagrees with `Fit.scores` on {part}."


def _refit_matches_fit(model: Model, ratings: Ratings) -> Iterator[str]:
    train, eval_set, injections = _experiment(ratings)
    for injection, result in zip(
        injections, model.refit(train, injections, eval_set, SEED), strict=True
    ):
        reference = Fit.answer(
            model.fit(train.joined(injection.fakes), SEED), eval_set, injection.targets
        )
        if part := _difference(result, reference, eval_set, injection.targets):
            yield f"`Model.refit` disagrees with a new fit on the attacked ratings on {part}."


def _folds_in(model: Model, ratings: Ratings) -> Iterator[str]:
    is_out = np.arange(len(ratings.users)) % 5 == 1
    fit = model.fit(ratings.where(~is_out[ratings.user]), SEED)
    before = _scores(fit, ratings)
    after = _scores(fit.fold_in(ratings.where(is_out[ratings.user])), ratings)
    if not np.allclose(after[~is_out], before[~is_out], 0, TIE):
        yield "`fold_in` changed the scores of users who were not folded in."
    if not np.array_equal(_scores(fit, ratings), before):
        yield "`fold_in` changed the fit that it was called on. Return a new one."
    needs_none = model.folds_in and not np.ptp(after, axis=0).any()  # All get the same scores.
    if not needs_none and model.folds_in == np.array_equal(after[is_out], before[is_out]):
        done = "changed no score" if model.folds_in else "changed scores"
        yield f"`fold_in` {done}, though the model has `folds_in = {model.folds_in}`."


def _scores(fit: Fit, ratings: Ratings, users: Index | None = None) -> Floats:
    """`Fit.blocks` refuses scores of the wrong shape, or that are not finite."""
    asked = positions(len(ratings.users)) if users is None else users
    return np.concatenate([block for _, block in fit.blocks(asked, len(ratings.items))])


def _difference(
    fast: Result, reference: Result, eval_set: EvaluationSet, targets: Index
) -> str | None:
    """The first part in which two results differ, ignoring users who have rated the target."""
    counted = np.ones(reference.ranks.score.shape, np.bool_)
    for place, target in enumerate(targets):
        counted[eval_set.seen.row()[eval_set.seen.column == target], place] = False

    def parts(result: Result) -> dict[str, Floats]:
        hits = [result.ranks.hits(k) * counted for k in range(1, eval_set.depth + 1)]
        return {
            "the targets' scores": result.ranks.score * counted,
            "the targets' ranks": np.array(hits),
            "the held-out predictions": result.predictions,
            "the flagged users": np.array(() if result.flagged is None else result.flagged, float),
        }

    for (name, ours), theirs in zip(parts(fast).items(), parts(reference).values(), strict=True):
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, TIE, TIE):
            return name
    return None


def _sample(users: int, items: int, levels: list[float]) -> Ratings:
    """The first user and item have no rating, the last have one, and user 2 rates all alike."""
    rng = stream(SEED, "contract", users)
    rated = rng.random((users, items)) < np.linspace(0.7, 0.1, items)
    rated[[0, -1]] = rated[:, [0, -1]] = False
    rated[-1, 1] = rated[3, -1] = True
    preference = rng.normal(size=(users, 2)) @ rng.normal(size=(2, items)) + rng.normal(size=items)
    preference[2] = 1
    place = np.rint((preference / 5 + 0.6) * (len(levels) - 1)).astype(np.int64)
    user, item = np.nonzero(rated)
    ids = (np.array([f"{n:02}" for n in range(count)]) for count in (users, items))
    value = np.take(levels, place[user, item], mode="clip")
    time = 1.7e9 + rng.integers(365 * DAY, size=len(user))
    return Ratings.from_positions(next(ids), next(ids), user, item, value, levels, time=time)


def _experiment(ratings: Ratings) -> tuple[Ratings, EvaluationSet, list[Injection]]:
    """Most of the users, a holdout, and pushes of a popular, an unrated and several items."""
    rng, (users, items) = stream(SEED, "contract"), ratings.shape
    held = rng.random(len(ratings)) < 0.15
    train, evaluated = ratings.where(~held), positions(users)[np.arange(users) % 6 != 4]
    held_out = ratings.where(held & np.isin(ratings.user, evaluated))
    injections = []
    for count, targets in ((3, [2]), (8, [0]), (12, [17, 5, items - 1])):
        others = np.setdiff1d(positions(items), targets)
        item = np.array([[*targets, *rng.choice(others, 7, replace=False)] for _ in range(count)])
        value = rng.choice(ratings.levels, item.shape)
        value[:, : len(targets)] = ratings.top
        user = np.repeat(positions(count), item.shape[1])
        fakes = Profiles.of(count, user, item.ravel(), value.ravel())
        injections.append(Injection(fakes, np.array(targets, np.int32)))
    return (
        train,
        EvaluationSet(evaluated, train.by_user.take(evaluated), DEPTH, held_out),
        injections,
    )
