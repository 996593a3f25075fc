"""Defend any model with detectors: flag users, remove them, and fit on the rest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Defence, Detector
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result, evaluated

if TYPE_CHECKING:
    from shillbench.graph.features import Features


@dataclass(eq=False)
class DefendedFit(Fit):
    """A fit trained without the flagged users, who are then folded in."""

    inner: Fit
    flagged: Flags

    def scores(self, users: Index) -> Floats:
        return self.inner.scores(users)

    def answer(self, eval_set: EvaluationSet, targets: Index) -> Result:
        return self.inner.answer(eval_set, targets)._replace(flagged=self.flagged)


class WithDefences(Model):
    """A model that stands for another one under defences."""

    defences: ClassVar[tuple[Defence, ...]]


def defend(
    model: Model, detectors: Detector | Sequence[Detector], features: "Features | None" = None
) -> Model:
    """`model`, fitted without the users that the detectors flag. They are then folded in.

    Each detector sees the users that those before it have left.
    """

    chain = (detectors,) if isinstance(detectors, Detector) else tuple(detectors)

    def flags(ratings: Ratings) -> Flags:
        flagged = np.zeros(len(ratings.users), np.bool_)
        for detector in chain:
            left = ratings.where(~flagged[ratings.user]) if flagged.any() else ratings
            flagged |= detector.screen(left, features) > detector.threshold
        return flagged

    # What a model can do is said by class attributes, so each defended model needs a class.
    class Defended(WithDefences):
        predicts_ratings = model.predicts_ratings
        needs_times = model.needs_times
        defences = (*defences_of(model), *chain)
        seeded = model.seeded
        refit_makes_fits = model.refit_makes_fits

        def fit(self, ratings: Ratings, seed: int) -> Fit:
            return _fit_without(flags(ratings), model, ratings, seed)

        def refit(
            self,
            clean: Ratings,
            injections: Iterable[Injection],
            eval_set: EvaluationSet,
            seed: int,
        ) -> Iterator[Result]:
            screened = [
                (injection, flags(clean.joined(injection.fakes))) for injection in injections
            ]
            return _refit_without(screened, model, clean, eval_set, seed)

    return Defended()


def defences_of(model: Model) -> tuple[Defence, ...]:
    """The defences that were put around a model, if any."""
    return model.defences if isinstance(model, WithDefences) else ()


def _fit_without(flagged: Flags, model: Model, ratings: Ratings, seed: int) -> Fit:
    removed = flagged[ratings.user]
    fit = model.fit(ratings.where(~removed), seed)
    return DefendedFit(fit.fold_in(ratings.where(removed)) if flagged.any() else fit, flagged)


def _refit_without(
    screened: list[tuple[Injection, Flags]],
    model: Model,
    clean: Ratings,
    eval_set: EvaluationSet,
    seed: int,
) -> Iterator[Result]:
    """If only fakes are flagged, pass the other fakes to the model's own, faster `refit`."""
    genuine = len(clean.users)
    smaller = [
        Injection(fakes.where(~flagged[genuine:][fakes.user]), targets)
        for (fakes, targets), flagged in screened
        if not flagged[:genuine].any()
    ]
    results = iter(model.refit(clean, smaller, eval_set, seed))
    for (fakes, targets), flagged in screened:
        if flagged[:genuine].any():
            yield evaluated(
                _fit_without(flagged, model, clean.joined(fakes), seed), eval_set, targets
            )
        else:
            yield next(results)._replace(flagged=flagged)
