"""A worst-case probe: search for the profiles that move a surrogate model most.

The search is this project's own. For each injection it refits the surrogate on several heuristic
attacks, then on greedily built profiles, whose parameters it tunes by coordinate search.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple, cast

from pydantic import BeforeValidator, Field

from shillbench.attacks.average import Average
from shillbench.attacks.bandwagon import Bandwagon
from shillbench.attacks.base import Brief
from shillbench.attacks.love_hate import LoveHate
from shillbench.attacks.optimized.greedy import Strategy, greedy_profiles
from shillbench.attacks.optimized.surrogate import Surrogate, as_component
from shillbench.attacks.popular import Popular
from shillbench.attacks.segment import Segment
from shillbench.attacks.shared.learned import LearnedAttack
from shillbench.core.arrays import Floats
from shillbench.core.components import Component, build
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Feedback
from shillbench.models.base import Model
from shillbench.models.shared.biases import Biases

HEURISTICS = (LoveHate, Popular, Average, Bandwagon, Segment)
GRID = {"variety": (0.3, 2.0), "agreement": (0.2, 0.5), "demotion": (0.05, 0.0)}
"""For each parameter of `Strategy`, the values to try in turn while the objective improves."""


class _Candidate(NamedTuple):
    objective: float
    fakes: Profiles
    competition: Floats


class Optimized(LearnedAttack):
    """The best profiles that a search against a surrogate model finds, under the same budget."""

    surrogate: Annotated[Any, BeforeValidator(as_component)] = Field(
        "mf",
        validate_default=True,
        description="The model to search against: its name, or {use: ..., setting: value}.",
    )
    top_k: int = Field(10, ge=1, le=10**6, description="The length of the lists that it aims at.")
    audience: int = Field(300, ge=1, description="How many genuine users each refit is judged on.")

    def files(self) -> list[str]:
        return cast(Component, self.surrogate)["files"]

    def forge(self, brief: Brief) -> Profiles:
        return next(self.forge_each([brief]))

    def forge_each(self, briefs: Iterable[Brief]) -> Iterator[Profiles]:
        model, surrogate = build(self.surrogate, Model), None
        for brief in briefs:
            surrogate = surrogate or Surrogate(
                model, brief.known, brief.seed, self.top_k, self.audience
            )
            yield self._search(brief, surrogate)

    def obstacle(self, feedback: Feedback, has_times: bool) -> str | None:
        if feedback != "ratings" and build(self.surrogate, Model).predicts_ratings:
            return "needs ratings for its surrogate (als would not)"
        return super().obstacle(feedback, has_times)

    def _search(self, brief: Brief, surrogate: Surrogate) -> Profiles:
        biases, sign = Biases.of(brief.known), 1 if self.intent == "push" else -1

        def evaluated(fakes: Profiles) -> _Candidate:
            log_hit_ratio, competition = surrogate.evaluate(fakes, brief.targets)
            return _Candidate(sign * log_hit_ratio, fakes, competition)

        def greedy(strategy: Strategy) -> _Candidate:
            return evaluated(greedy_profiles(self, brief, biases, start.competition, strategy))

        starts = (evaluated(kind(intent=self.intent).forge(brief)) for kind in HEURISTICS)
        start, strategy = max(starts, key=lambda candidate: candidate.objective), Strategy()
        best = greedy(strategy)
        for parameter, values in GRID.items():
            for value in values:
                changed = strategy._replace(**{parameter: value})
                if (candidate := greedy(changed)).objective <= best.objective:
                    break
                best, strategy = candidate, changed
        return (best if best.objective > start.objective else start).fakes
