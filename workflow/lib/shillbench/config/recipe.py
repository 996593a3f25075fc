"""A model's definition as plain data, and the one way to build the model from it."""

from typing import TYPE_CHECKING, Any, Final, TypedDict

from shillbench.core.components import Component, build
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Defence, Detector, ExposureLimit
from shillbench.defences.shared.defended import defend
from shillbench.defences.shared.limited import Limited
from shillbench.models.base import Model

if TYPE_CHECKING:
    from shillbench.graph.features import Features

DEFENCE_FEATURES: Final = ("all", 1)
"""The feature type and the hop that a detector gets if it needs a graph."""


class Recipe(TypedDict):
    """A model with what a config may put around it."""

    model: Component
    tune: dict[str, list[Any]]
    """The values to try for each setting that is picked by cross-validation."""
    defence: list[Component]
    """Any detectors, in order, and then at most one limit on exposure."""


def needs_features(*defences: Component) -> bool:
    """Whether any of these defences reads the items' features."""
    return any(build(defence, Defence).needs_graph for defence in defences)


def has_detector(recipe: Recipe) -> bool:
    """Whether the model's defence removes users."""
    return any(isinstance(build(defence, Defence), Detector) for defence in recipe["defence"])


def require_times(recipe: Recipe, ratings: Ratings) -> None:
    """Refuse data whose column of times turned out unusable, if the recipe needs them."""
    parts: list[Model | Defence] = [
        build(recipe["model"], Model),
        *(build(own, Defence) for own in recipe["defence"]),
    ]
    for part in parts:
        if part.needs_times:
            ratings.times_for(type(part).__name__)


def assemble(
    recipe: Recipe, tuning: dict[str, Any] | None = None, features: "Features | None" = None
) -> Model:
    """The model to measure, given the result of `tune` and its defence's features."""
    model = build(recipe["model"], Model, tuning["chosen"] if tuning else {})
    defences = [build(defence, Defence) for defence in recipe["defence"]]
    detectors = [defence for defence in defences if isinstance(defence, Detector)]
    if detectors:
        model = defend(model, detectors, features)
    if defences and isinstance(defences[-1], ExposureLimit):
        model = Limited(inner=model, limit=defences[-1])
    return model
