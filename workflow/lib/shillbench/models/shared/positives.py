"""What the models of implicit feedback share. They learn from the liked ratings alone."""

from typing import TYPE_CHECKING

import numpy as np

from shillbench.core.arrays import Keys, Singles
from shillbench.core.errors import InputError
from shillbench.core.randomness import key, uniform_rows
from shillbench.data.ratings import Ratings

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def positives(ratings: Ratings) -> "csr_matrix[np.float32]":
    """users x items, with a 1 for each liked rating. A low rating is the same as none."""
    matrix = ratings.liked().matrix().astype(np.float32)
    matrix.data[:] = 1
    return matrix


def require_positives(ratings: Ratings) -> Ratings:
    """The liked ratings. A model fitted on none would look robust, as nothing could move it."""
    if not len(liked := ratings.liked()):
        raise InputError(
            "The model learns from the ratings above the middle of the scale "
            f"({(ratings.bottom + ratings.top) / 2:g}), and it was given none. Check the dataset's "
            "`scale`, or set `clicks: all` to count every row as liked."
        )
    return liked


def initial(keys: Keys, seed: int, side: str, width: int) -> Singles:
    """Uniform initial factors keyed by id, so that they stay the same when fakes are added."""
    return uniform_rows(keys, key(seed, "factors", side), width).astype(np.float32)
