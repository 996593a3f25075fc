"""A dataset that is ready for experiments: training and test ratings, and the target items."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from shillbench.core.arrays import Ids, Index
from shillbench.data.profiles import ENTRIES, entries
from shillbench.data.ratings import Ratings

Intent = Literal["push", "nuke"]


@dataclass(frozen=True, eq=False)
class Dataset:
    """`train` and `test` have the same users, items and levels."""

    train: Ratings
    test: Ratings
    targets: dict[Intent, Index]
    band: Ids
    """Each item's popularity band: head, middle or tail."""
    audience: Index
    """The users on whom effects are measured, ascending: all of them, or a sample."""
    together: bool
    """Whether one set of fake profiles attacks all the targets, or each target has its own."""
    seed: int

    def target_groups(self, intent: Intent) -> list[Index]:
        """The targets of each set of fake profiles."""
        targets = self.targets[intent]
        return [targets] if self.together else list(targets[:, None])

    def save(self, path: Path) -> None:
        test = {f"test_{name}": own for name, own in entries(self.test).items()}
        rest = {name: getattr(self, name) for name in ("band", "audience", "together", "seed")}
        rest |= {"push": self.targets["push"], "nuke": self.targets["nuke"]}
        np.savez(path, **self.train.arrays(), **test, **rest)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        with np.load(path) as file:
            stored = dict(file)
        test = {name: stored[f"test_{name}"] for name in ENTRIES if name in stored}
        return cls(
            train=Ratings.from_arrays(stored),
            test=Ratings.from_arrays(stored | test),
            targets={"push": stored["push"], "nuke": stored["nuke"]},
            band=stored["band"],
            audience=stored["audience"],
            together=bool(stored["together"]),
            seed=int(stored["seed"]),
        )
