"""The array types that pass between modules."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Int = int | np.integer
"""A kernel's integer argument. numba skips the test for a negative index if it is unsigned."""
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Counts = NDArray[np.int64]
Flags = NDArray[np.bool_]
Index = NDArray[np.int32]
"""Positions of users or items. Never their ids."""
Ids = NDArray[np.str_]
"""Users or items as their files name them."""
Keys = NDArray[np.uint64]
"""Hashes of ids, from which random draws are derived."""

LINE_BYTES = 64
"""Of a cache line."""


class Rows(NamedTuple):
    """A CSR matrix that numba kernels can take. A stored 0 is an entry like any other.

    Row `r` has the columns `column[start[r]:start[r + 1]]` and the same slice of `value`.
    """

    start: Counts
    column: Index
    value: Floats

    def take(self, rows: Index) -> "Rows":
        """The given rows, in the given order."""
        start, entries = self.entries(rows)
        return Rows(start, self.column[entries], self.value[entries])

    def entries(self, rows: Index) -> tuple[Counts, Counts]:
        """The `start` of the given rows, and the position of each of their entries."""
        lengths = self.start[rows + 1] - self.start[rows]
        start = starts(lengths)
        return start, np.arange(start[-1]) + np.repeat(self.start[rows] - start[:-1], lengths)

    def row(self) -> Index:
        """The row of each entry."""
        return np.repeat(positions(len(self.start) - 1), np.diff(self.start))

    def merged(self, other: "Rows") -> "Rows":
        """Each row's entries followed by those of the same row of `other`."""
        order = np.argsort(np.concatenate([self.row(), other.row()]), kind="stable")
        column = np.concatenate([self.column, other.column])[order]
        value = np.concatenate([self.value, other.value])[order]
        return Rows(self.start + other.start, column, value)

    def transposed(self, width: int) -> "Rows":
        """The transpose of this matrix of `width` columns, with each new row sorted."""
        order = grouping(self.column, width)
        start = starts(np.bincount(self.column, minlength=width))
        return Rows(start, self.row()[order], self.value[order])


def stacked(parts: Sequence[Rows]) -> Rows:
    """The rows of all, one below the other."""
    return Rows(
        starts(np.concatenate([np.diff(part.start) for part in parts])),
        np.concatenate([part.column for part in parts]),
        np.concatenate([part.value for part in parts]),
    )


def positions(count: int) -> Index:
    """0, 1, ... count - 1."""
    return np.arange(count, dtype=np.int32)


def aligned_zeros(rows: int, width: int, dtype: type[np.generic]) -> NDArray[Any]:
    """A matrix that starts at a cache line, for kernels that load its rows as SIMD vectors."""
    size = rows * width * np.dtype(dtype).itemsize
    buffer = np.zeros(size + LINE_BYTES, np.uint8)
    skip = -buffer.ctypes.data % LINE_BYTES
    return buffer[skip : skip + size].view(dtype).reshape(rows, width)


def starts(lengths: NDArray[np.integer]) -> Counts:
    """The offsets of consecutive runs of the given lengths, followed by their total."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def grouping(index: Index, count: int) -> NDArray[np.intp]:
    """The stable order that sorts `index`, whose values are below `count`."""
    # Up to 16 bits numpy sorts by radix, which is several times faster.
    return np.argsort(index.astype(np.min_scalar_type(count)), kind="stable")
