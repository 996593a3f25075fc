"""EASE's closed form, which the model `ease` and the attack `gradient` share.

For clicks X and P = (X'X + regularisation I)^-1, item i's weight for item j is -P[i, j] / P[j, j].
"""

import numpy as np

from shillbench.core.arrays import Floats, Rows
from shillbench.core.kernels import lean_kernel
from shillbench.models.shared.liked_rows import summed

FEW_USERS = 1 / 3
"""Up to this many users for each item, it is faster to invert a matrix of the users."""
TILE = 64
"""A matrix is mirrored in squares of this side, which stay in the cache."""


def inverse_gram(liked: Rows, items: int, regularisation: float) -> Floats:
    """P, in one items x items array. Each row of `liked` must be sorted."""
    has_few_users = len(liked.start) - 1 <= FEW_USERS * items
    return (_by_users if has_few_users else _by_items)(liked, items, regularisation)


def _by_users(liked: Rows, items: int, regularisation: float) -> Floats:
    """P = (I - X' (X X' + regularisation I)^-1 X) / regularisation. O(users x items^2)."""
    from scipy.linalg import solve_triangular

    clicks = np.zeros((len(liked.start) - 1, items), order="F")
    clicks[liked.row(), liked.column] = 1
    factor = np.linalg.cholesky(clicks @ clicks.T + regularisation * np.eye(len(clicks)))
    half = solve_triangular(factor, clicks, lower=True, overwrite_b=True)
    inverse: Floats = half.T @ half
    inverse[np.diag_indices(items)] -= 1
    inverse /= -regularisation
    return inverse


def _by_items(liked: Rows, items: int, regularisation: float) -> Floats:
    """P by inverting in place. O(sum of squared profile lengths + items^3)."""
    from scipy.linalg import lapack  # Slow to import, and planning a sweep does without.

    matrix = np.zeros((items, items))
    np.fill_diagonal(matrix, regularisation)
    _add_pairs(liked, matrix)
    # LAPACK reads by columns, so our lower triangle is its upper one.
    factor, failed = lapack.dpotrf(matrix.T, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("X'X + regularisation I is not positive definite.")
    inverse: Floats = lapack.dpotri(factor, overwrite_c=True)[0].T
    _mirror(inverse)
    return inverse


def low_rank_update(inverse: Floats, liked: Rows, sign: int = 1) -> Floats:
    """U, items x users, such that P - sign U U' is P with these users added, or removed for -1.

    By Woodbury's identity U U' = P Y' (I + sign Y P Y')^-1 Y P, for their clicks Y.
    O((clicks + users^2) x items).
    """
    from scipy.linalg import blas, solve_triangular

    products = np.ascontiguousarray(summed(liked, inverse).T)
    identity = np.eye(products.shape[1])
    factor = np.linalg.cholesky(identity + sign * summed(liked, products))
    inverted = solve_triangular(factor, identity, lower=True)
    return np.asarray(blas.dtrmm(1.0, inverted, products.T, lower=True, overwrite_b=True).T)


@lean_kernel
def _add_pairs(liked: Rows, matrix: Floats) -> None:
    """Add X'X to the lower triangle. O(sum of squared profile lengths)."""
    for user in range(len(liked.start) - 1):
        items = liked.column[liked.start[user] : liked.start[user + 1]]
        for place, item in enumerate(items):
            for other in items[: place + 1]:
                matrix[item, other] += 1


@lean_kernel
def _mirror(matrix: Floats) -> None:
    """Copy the lower triangle to the upper."""
    size = len(matrix)
    for top in range(0, size, TILE):
        for left in range(0, top + 1, TILE):
            for row in range(top, min(top + TILE, size)):
                for column in range(left, min(left + TILE, row)):
                    matrix[column, row] = matrix[row, column]
