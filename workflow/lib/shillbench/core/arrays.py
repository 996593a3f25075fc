"""The array types that pass between modules."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Int = int | np.integer
"""Kernels choose their integer types: an unsigned index spares the test for a negative one."""
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Counts = NDArray[np.int64]
Flags = NDArray[np.bool_]
Index = NDArray[np.int32]
"""Positions of users or items. Never their ids."""
Ids = NDArray[np.str_]
"""Users or items as their files name them."""
Keys = NDArray[np.uint64]
"""Hashes of ids, which stand for them in random draws."""


class Rows(NamedTuple):
    """A sparse matrix by rows, in which 0 is a value like any other. Kernels take it as it is.

    Row `r` has the columns `column[start[r]:start[r + 1]]` and the same slice of `value`.
    """

    start: Counts
    column: Index
    value: Floats

    def take(self, rows: Index) -> "Rows":
        """The given rows, in the given order."""
        lengths = self.start[rows + 1] - self.start[rows]
        start = starts(lengths)
        entries = np.arange(start[-1]) + np.repeat(self.start[rows] - start[:-1], lengths)
        return Rows(start, self.column[entries], self.value[entries])

    def row(self) -> Index:
        """The row of each entry."""
        return np.repeat(positions(len(self.start) - 1), np.diff(self.start))

    def transposed(self, width: int) -> "Rows":
        """The same matrix by its `width` columns, each in ascending order of row."""
        order = grouping(self.column, width)
        start = starts(np.bincount(self.column, minlength=width))
        return Rows(start, self.row()[order], self.value[order])


def positions(count: int) -> Index:
    """0, 1, ... count - 1."""
    return np.arange(count, dtype=np.int32)


def starts(lengths: NDArray[np.integer]) -> Counts:
    """Where each of several consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def grouping(index: Index, count: int) -> NDArray[np.intp]:
    """The stable order that sorts `index`, whose values are below `count`."""
    # Up to 16 bits numpy sorts by radix, which is several times faster.
    return np.argsort(index.astype(np.min_scalar_type(count)), kind="stable")
