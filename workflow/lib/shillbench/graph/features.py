"""The items' features of one type, and how related they make two items."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, Rows
from shillbench.graph.relatedness.cosine import cosine


@dataclass(frozen=True, eq=False)
class Features:
    """Binary vectors, one for each item of a dataset, in its order.

    A feature is a path of one or two edges from the item in the graph. A path of two belongs to
    exactly the items that have its first edge, a (predicate, object) pair. So `rows` has a column
    for each such pair, whose value counts the pair and the paths that extend it: 1 at hop 1.
    """

    rows: Rows
    found: int
    """How many distinct features there were before the filter."""
    kept: int

    @cached_property
    def width(self) -> int:
        """The number of columns of `rows`."""
        return int(self.rows.column.max(initial=-1)) + 1

    @cached_property
    def covered(self) -> Flags:
        """Whether each item has any feature."""
        return self.count > 0

    @cached_property
    def count(self) -> Floats:
        """How many features each item has."""
        rows = self.rows
        return np.bincount(rows.row(), rows.value, len(rows.start) - 1).astype(np.float64)

    def relatedness(self, targets: Index) -> Floats:
        """Each item's mean cosine to the targets. An empty vector scores 0."""
        total = np.zeros(len(self.count))
        for target in sorted(np.asarray(targets).tolist()):
            total += cosine(self.rows, self._by_feature, self.count, target)
        return total / len(targets)

    @cached_property
    def _by_feature(self) -> Rows:
        return self.rows.transposed(self.width)

    def save(self, path: Path) -> None:
        np.savez(path, **self.rows._asdict(), found=self.found, kept=self.kept)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        with np.load(path) as file:
            rows = Rows(*(file[name] for name in Rows._fields))
            return cls(rows, int(file["found"]), int(file["kept"]))
