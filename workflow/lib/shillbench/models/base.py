"""The model interface. A plug-in writes `Model.fit` and `Fit.scores`; the rest is optional."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, Rows
from shillbench.core.errors import InputError
from shillbench.core.ranking import TargetRanks, rank_targets
from shillbench.core.settings import Settings
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings

BLOCK_SCORES = 1 << 22
"""How many scores are held at once."""


@dataclass(frozen=True, eq=False)
class EvaluationSet:
    """The users and held-out ratings on which clean and attacked fits are evaluated."""

    users: Index
    """The genuine users to rank for, ascending."""
    seen: Rows
    """The items that each of them has rated, which are never recommended."""
    depth: int
    """The largest k of any top-k list."""
    held_out: Ratings
    """The pairs to predict, all of them by those users."""


class Injection(NamedTuple):
    """The fake profiles to add to the training ratings, and the items that they attack."""

    fakes: Profiles
    targets: Index


class Result(NamedTuple):
    """One fit's target ranks and predictions on an `EvaluationSet`."""

    ranks: TargetRanks
    predictions: Floats
    """The unclipped score of each held-out pair."""
    flagged: Flags | None = None
    """The fit's `flagged`."""
    fit: "Fit | None" = None
    """The fit itself, where `Model.refit` made one, so that it need not be made again."""
    leading: Callable[[], Rows] | None = None
    """Where that is faster than all scores: gives some unrated items of each user, with scores.

    No item that is left out may score higher than one of them. `cap` starts from these.
    """


class Fit(ABC):
    """A model that has been fitted."""

    flagged: Flags | None = None
    """Under a defence: for each user, fakes included, whether it removed them."""

    @abstractmethod
    def scores(self, users: Index) -> Floats:
        """The unclipped score of every item for the given users: users x items."""

    def blocks(self, users: Index, items: int) -> Iterator[tuple[Index, Floats]]:
        """Yield (positions in `users`, their scores) in blocks, checking shape and finiteness."""
        step = max(1, BLOCK_SCORES // items)
        for first in range(0, len(users), step):
            rows = np.arange(first, min(first + step, len(users)), dtype=np.int32)
            scores = np.ascontiguousarray(self.scores(users[rows]), np.float64)
            if scores.shape != (len(rows), items) or not np.isfinite(scores).all():
                raise InputError(
                    f"{type(self).__name__}.scores must return finite numbers of shape "
                    f"{(len(rows), items)} (users x items). It returned shape {scores.shape} "
                    f"with {np.sum(~np.isfinite(scores))} that are not finite."
                )
            yield rows, scores

    def answer(self, eval_set: EvaluationSet, targets: Index) -> Result:
        """Rank the targets and predict the held-out pairs. An override must give this result."""
        blocks = self.blocks(eval_set.users, len(eval_set.held_out.items))
        return result_of(blocks, eval_set, targets)._replace(flagged=self.flagged)

    def fold_in(self, removed: Ratings) -> "Fit":
        """A fit that also scores the users in `removed`, from ratings it was not trained on.

        Nobody else's scores may change. By default they keep the scores of a user with no ratings.
        """
        return self


def result_of(
    blocks: Iterable[tuple[Index, Floats]], eval_set: EvaluationSet, targets: Index
) -> Result:
    """Compute a `Result` from the full score rows that `Fit.blocks` yields."""
    ranked, predictions = [], []
    for rows, scores in blocks:
        ranked.append(rank_targets(scores, eval_set.seen.take(rows), targets, eval_set.depth))
        pairs = eval_set.held_out.by_user.take(eval_set.users[rows])
        predictions.append(scores[pairs.row(), pairs.column])
    return Result(TargetRanks.stacked(ranked), np.concatenate(predictions))


def evaluated(fit: Fit, eval_set: EvaluationSet, targets: Index) -> Result:
    """A fit's `answer`, with the fit attached."""
    return fit.answer(eval_set, targets)._replace(fit=fit)


class Needs(NamedTuple):
    """What a job that fits a model asks Snakemake, and so a cluster, for."""

    threads: int = 1
    """It gets no more than `--cores`, and finds how many it got in OMP_NUM_THREADS."""
    memory_mb: float = 0
    """On top of what every job gets for its ratings."""
    gpus: int = 0


class Model(Settings):
    """A recommender's settings, and how to fit it."""

    predicts_ratings: ClassVar[bool] = True
    """False where scores only rank: there is then no shift or RMSE, and no need of ratings."""
    needs_times: ClassVar[bool] = False
    """Whether it reads `ratings.time`."""
    seeded: ClassVar[bool] = True
    """False where the seed changes nothing."""
    folds_in: ClassVar[bool] = False
    """Whether its fits implement `fold_in`."""
    refit_makes_fits: ClassVar[bool] = True
    """False where `refit` finds its results without making each fit."""
    reuses_work: ClassVar[bool] = False
    """True where later fits on the same `Ratings` object reuse work, and so are not timed."""
    tuned: ClassVar[dict[str, list[Any]]] = {}
    """Settings that cross-validation picks from these values, unless a config gives them."""

    @abstractmethod
    def fit(self, ratings: Ratings, seed: int) -> Fit:
        """Learn from the ratings. The same ratings and seed must give the same scores."""

    def needs(self, users: int, items: int) -> Needs:
        """What a fit on data of this size needs. Only the memory may depend on the size."""
        return Needs()

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        """Fit on the clean ratings plus each injection in turn, and evaluate that fit.

        An override may share work between injections, and must give the same results.
        """
        for fakes, targets in injections:
            yield evaluated(self.fit(clean.joined(fakes), seed), eval_set, targets)


class Iterative(Model):
    """A model that trains for `epochs`. Where those are tuned, it is by early stopping."""

    epochs: int

    @abstractmethod
    def checkpoints(self, ratings: Ratings, seed: int, epochs: list[int]) -> Iterator[Fit]:
        """Train once, and yield the fit after each of these ascending numbers of epochs."""

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        (fit,) = self.checkpoints(ratings, seed, [self.epochs])
        return fit
