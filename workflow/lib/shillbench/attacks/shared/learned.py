"""The base of the attacks that search for their fillers against a surrogate model."""

from shillbench.attacks.base import Attack, Brief


class LearnedAttack(Attack):
    """Any item of the pool may become a filler, and no other."""

    def pool_is_short(self, brief: Brief) -> bool:
        return self.fillers != "all" and bool(brief.fillers.max() > len(brief.pool))
