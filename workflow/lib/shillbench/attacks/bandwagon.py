"""Bandwagon attack: the most rated items at the top rating, to resemble many users.

As in bandwagon_attack.py of github.com/merrafelice/Semantic-Aware-Shilling-Attacks.
"""

from shillbench.attacks.base import Brief
from shillbench.attacks.filler import SelectingAttack
from shillbench.attacks.random import Random
from shillbench.core.arrays import Index


class Bandwagon(SelectingAttack, Random):
    """The most rated items at the top of the scale, and fillers as in the random attack."""

    def select(self, brief: Brief) -> tuple[Index, float]:
        return brief.best(brief.known.item_count), brief.known.top
