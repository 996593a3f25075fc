"""Pearson correlation over co-rated entries, for kNN, Chiron and the detectors."""

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel

FLAT = 1e-12
"""A variance or covariance below this share of its terms is rounding error, and counts as 0."""
ROUNDING = 2.0**-50
"""More than the relative error that each term adds to a sum."""
MOMENTS = 6
"""The sums kept for a pair of rows x and y: n, Sx, Sxx, Sy, Syy, Sxy."""

Workspace = tuple[Floats, Index, Floats, Index]


@kernel
def workspace(count: int) -> Workspace:
    """The arrays that `correlate` needs, to compare a row with `count` others."""
    found = np.empty(count + 1, np.int32)
    return np.zeros((count, MOMENTS)), found, np.empty(count), np.empty(count, np.int32)


@lean_kernel
def accumulate(rows: Rows, row: Int, columns: Rows, sums: Floats, found: Index) -> int:
    """Add up one row's moments with each row that it meets; list those in `found` and count them.

    `sums` must be all zero. Cost: the summed lengths of the columns where the row has an entry.
    """
    met = np.uint64(0)
    for entry in range(rows.start[row], rows.start[row + 1]):
        column, x = rows.column[entry], rows.value[entry]
        for cell in range(np.uint64(columns.start[column]), np.uint64(columns.start[column + 1])):
            other, y = np.uint32(columns.column[cell]), columns.value[cell]
            n = sums[other, 0]
            found[met] = other
            met += np.uint64(n == 0)
            sums[other, 0] = n + 1
            sums[other, 1] += x
            sums[other, 2] += x * x
            sums[other, 3] += y
            sums[other, 4] += y * y
            sums[other, 5] += x * y
    return int(np.int64(met))


@inline_kernel
def coefficient(sums: Floats, other: Int) -> float:
    """r = (n Sxy - Sx Sy) / sqrt((n Sxx - Sx^2) (n Syy - Sy^2)), or 0 unless that is positive."""
    n, sx, sxx = sums[other, 0], sums[other, 1], sums[other, 2]
    sy, syy, sxy = sums[other, 3], sums[other, 4], sums[other, 5]
    covariance, spread_x, spread_y = n * sxy - sx * sy, n * sxx - sx * sx, n * syy - sy * sy
    varied = (spread_x > FLAT * n * sxx) & (spread_y > FLAT * n * syy)
    positive = varied & (covariance > FLAT * abs(sx * sy))
    # Many pairs have r = 1. On close decimal ratings, rounding parts them by more than a tie.
    product, error = spread_x * spread_y, ROUNDING * n * n * (sxx * spread_y + syy * spread_x)
    r = abs(covariance) / np.sqrt(max(product, 1e-300))
    return float((1.0 if covariance * covariance >= product - error else r) * positive)


@inline_kernel
def wipe(sums: Floats, other: Int) -> None:
    for moment in range(MOMENTS):
        sums[other, moment] = 0.0


@kernel
def correlate(rows: Rows, row: int, columns: Rows, space: Workspace) -> tuple[Index, Floats, Index]:
    """The rows that correlate positively with one row: their positions, r and co-rated counts.

    `columns` holds the rows to compare with, transposed; the row itself is found too if it is among
    them. The results are unordered and live in `space` until the next call.
    """
    sums, found, similarity, shared = space
    kept = np.uint64(0)
    for place in range(accumulate(rows, np.int64(row), columns, sums, found)):
        other = np.uint32(found[place])
        r = coefficient(sums, other)
        found[kept], similarity[kept], shared[kept] = other, r, sums[other, 0]
        kept += np.uint64(r > 0)
        wipe(sums, other)
    return found[:kept], similarity[:kept], shared[:kept]
