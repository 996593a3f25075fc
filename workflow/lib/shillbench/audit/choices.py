"""The models and the attacks that suit a kind of feedback, as a config."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shillbench.config.schema import Definitions
from shillbench.data.ratings import Ratings
from shillbench.evaluation.suspects import usable_detectors

DATASET = "export"
DEFENCE = ["guard", "cap"]
DEFENDED = "_defended"
ATTACK_DAYS = 90
"""The fake accounts act over this span, as those of an attacker who knows of `burst` would."""
WEIGHT_QUANTILE = 0.95
"""On counts, the fakes give this quantile of the genuine weights: more costs an attacker little."""


def usual_models(ratings: Ratings) -> list[str]:
    """One of each family that is in wide use."""
    return ["mf", "item_knn", "ease"] if ratings.explicit else ["als", "item_cosine", "ease"]


def usual_attacks(ratings: Ratings, k: int) -> Definitions:
    """The strongest attacks, and those that detectors of profiles miss."""
    heuristic = "love_hate" if ratings.explicit else "bandwagon"
    attacks: Definitions = {
        heuristic: {},
        "mimic": {"source": "audience"},
        "gradient": {"top_k": [k]},
        "disguised": {"use": "gradient", "disguise": 0.8, "top_k": [k, 5 * k]},
    }
    shared: dict[str, float] = {} if ratings.time is None else {"days": ATTACK_DAYS}
    if ratings.feedback == "counts":
        shared["weight"] = float(np.quantile(ratings.value, WEIGHT_QUANTILE, method="lower"))
    return {name: settings | shared for name, settings in attacks.items()}


@dataclass(frozen=True)
class Question:
    """What the user asks."""

    dataset: dict[str, Any]
    models: Definitions
    """Their own. With none, the usual ones are audited."""
    items: list[str]
    k: int
    reach: float
    ceiling: float | str
    results: str


@dataclass(frozen=True)
class Extent:
    """How much is measured."""

    models: list[str]
    targets: int
    sample_users: int | None
    noise_refits: int


def audit_config(question: Question, ratings: Ratings, extent: Extent) -> dict[str, Any]:
    """A config like any other."""
    attacks, models = usual_attacks(ratings, question.k), dict(question.models)
    models |= {name + DEFENDED: {"use": name, "defence": list(DEFENCE)} for name in extent.models}
    drawn = {"count": extent.targets, "bands": ["tail", "middle", "head"]}
    return {
        "results": question.results,
        "datasets": {DATASET: question.dataset},
        "attacks": {name: settings for name, settings in attacks.items() if settings},
        "models": {name: settings for name, settings in models.items() if settings},
        "detectors": usable_detectors(ratings),
        "sweep": {
            "datasets": [DATASET],
            "feature_types": ["none"],
            "attacks": list(attacks),
            "sizes": [0.01],
            "models": [name + ending for name in extent.models for ending in ("", DEFENDED)],
        },
        "targets": {"items": question.items} if question.items else drawn,
        "top_k": [question.k],
        "sample_users": extent.sample_users,
        "noise_refits": extent.noise_refits,
        "report": {"reach": question.reach},
        "accounts": {"search": True, "ceiling": question.ceiling},
        "scan": True,
    }
