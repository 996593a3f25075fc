"""Pearson correlation over co-rated entries, for the kNN models and Chiron."""

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.models.shared.simd import load, store, vector_of

FLAT = 1e-12
"""A variance or covariance below this share of its terms is rounding error, and counts as 0."""
ROUNDING = 2.0**-50
"""An upper bound on the relative error that each term adds to a sum."""
MOMENTS = 6
"""The sums kept for a pair of rows x and y: n, Sx, Sxx, Sy, Syy, Sxy."""
PAIR = (0,) * MOMENTS
"""Their `Length` as a vector."""

Workspace = tuple[Floats, Index, Floats, Index]


@kernel
def workspace(count: int) -> Workspace:
    """The arrays that `correlate` needs, to compare a row with `count` others."""
    found = np.empty(count + 1, np.int32)
    return np.zeros((count, MOMENTS)), found, np.empty(count), np.empty(count, np.int32)


@lean_kernel
def accumulate(rows: Rows, row: Int, columns: Rows, sums: Floats, found: Index) -> int:
    """Sum the moments of one row with each row that shares a column with it.

    Those rows are written to `found`, and their number is returned. `sums` must be all zero. O(the
    summed lengths of the row's columns).
    """
    count, square = np.uint64(0), vector_of((0.0, 0.0, 0.0, 0.0, 1.0, 0.0))
    for entry in range(rows.start[row], rows.start[row + 1]):
        column, x = rows.column[entry], rows.value[entry]
        # A pair adds (1, x, x^2, y, y^2, x y), which is a polynomial in y.
        constant = vector_of((1.0, x, x * x, 0.0, 0.0, 0.0))
        linear = vector_of((0.0, 0.0, 0.0, 1.0, 0.0, x))
        for cell in range(np.uint64(columns.start[column]), np.uint64(columns.start[column + 1])):
            other, y = np.uint32(columns.column[cell]), columns.value[cell]
            found[count] = other
            count += np.uint64(sums[other, 0] == 0)
            store(load(PAIR, sums, other) + (constant + y * (linear + y * square)), sums, other)
    return int(np.int64(count))


@inline_kernel
def coefficient(sums: Floats, other: Int) -> float:
    """r = (n Sxy - Sx Sy) / sqrt((n Sxx - Sx^2) (n Syy - Sy^2)), or 0 unless positive. O(1)."""
    n, sx, sxx = sums[other, 0], sums[other, 1], sums[other, 2]
    sy, syy, sxy = sums[other, 3], sums[other, 4], sums[other, 5]
    covariance, variance_x, variance_y = n * sxy - sx * sy, n * sxx - sx * sx, n * syy - sy * sy
    varied = (variance_x > FLAT * n * sxx) & (variance_y > FLAT * n * syy)
    positive = varied & (covariance > FLAT * abs(sx * sy))
    # Many pairs have r = 1. Snap to it, or rounding error would break their tie.
    product, error = (
        variance_x * variance_y,
        ROUNDING * n * n * (sxx * variance_y + syy * variance_x),
    )
    r = abs(covariance) / np.sqrt(max(product, 1e-300))
    return float((1.0 if covariance * covariance >= product - error else r) * positive)


@inline_kernel
def clear_moments(sums: Floats, other: Int) -> None:
    store(vector_of((0.0, 0.0, 0.0, 0.0, 0.0, 0.0)), sums, other)


@inline_kernel
def keep_if(has_r: bool, other: Int, sums: Floats, found: Index, kept: np.uint64) -> np.uint64:
    """Append a row to the `kept` first of `found`, or else clear its sums; return the new count.

    Most pairs share one column and so have no r. A branch on that would be unpredictable. O(1).
    """
    found[kept] = other
    store(load(PAIR, sums, other) * np.float64(has_r), sums, other)
    return kept + np.uint64(has_r)


@kernel
def correlate(rows: Rows, row: int, columns: Rows, space: Workspace) -> tuple[Index, Floats, Index]:
    """The rows that correlate positively with one row: their positions, r and co-rated counts.

    `columns` holds the rows to compare with, transposed; the row itself is found too if it is among
    them. The results are unordered, and are views of `space` that the next call overwrites. O(the
    summed lengths of the row's columns).
    """
    sums, found, similarity, shared = space
    kept = several = np.uint64(0)
    for place in range(accumulate(rows, np.int64(row), columns, sums, found)):
        other = np.uint32(found[place])
        several = keep_if(sums[other, 0] > 1, other, sums, found, several)
    for place in range(several):
        other = np.uint32(found[place])
        r = coefficient(sums, other)
        found[kept], similarity[kept], shared[kept] = other, r, sums[other, 0]
        kept += np.uint64(r > 0)
        clear_moments(sums, other)
    return found[:kept], similarity[:kept], shared[:kept]
