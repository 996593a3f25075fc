"""Reverse bandwagon attack: the target among items that are widely disliked.

The selected items follow src/attacks/reverse_bandwagon.py in
github.com/Selefth/fairness-shilling-attacks, and the fillers table 1 of doi:10.1155/2018/8174603.
"""

from pydantic import Field

from shillbench.attacks.base import Attack, Brief, dislike
from shillbench.attacks.filler import SelectingAttack
from shillbench.attacks.random import Random
from shillbench.core.arrays import Index
from shillbench.data.dataset import Intent

DAMPING = 10
"""Item means are shrunk as if each item had this many more ratings at the global mean."""


class ReverseBandwagon(SelectingAttack, Random):
    """Widely disliked items at the bottom of the scale, and random fillers. It nukes by default."""

    intent: Intent = Field("nuke", description=Attack.model_fields["intent"].description)

    def select(self, brief: Brief) -> tuple[Index, float]:
        known = brief.known
        shrinkage = known.item_count / (known.item_count + DAMPING)
        return brief.best(shrinkage * (known.mean - known.item_mean)), dislike(known)
