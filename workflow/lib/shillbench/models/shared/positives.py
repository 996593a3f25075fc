"""What the models of implicit feedback share. They learn from the liked ratings alone."""

from typing import TYPE_CHECKING, Any

import numpy as np

from shillbench.core.arrays import Keys, Singles
from shillbench.core.errors import InputError
from shillbench.core.randomness import key, uniform_rows
from shillbench.data.ratings import Ratings

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def positives(ratings: Ratings, weighted: bool = False) -> "csr_matrix[np.float32]":
    """users x items, with a 1 for each liked rating. A low rating is the same as none.

    `weighted` keeps the weights of counts.
    """
    matrix = ratings.liked().matrix().astype(np.float32)
    if not (weighted and ratings.feedback == "counts"):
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
    """Uniform initial factors keyed by id. The library's own would change when fakes are added."""
    return uniform_rows(keys, key(seed, "factors", side), width).astype(np.float32)


def implicit_cpu() -> Any:
    """The package `implicit.cpu`, imported late because planning a sweep does not need it."""
    try:
        import implicit.cpu.als
        import implicit.cpu.bpr
    except ImportError as error:
        if "libgomp" not in str(error):
            raise
        raise InputError(
            "The models als and bpr need the system's OpenMP library, libgomp.so.1. Install it: "
            "`apt install libgomp1`, or `dnf install libgomp`."
        ) from None
    return implicit.cpu


def train(
    kind: Any, ratings: Ratings, p: Singles, q: Singles, fix: str, threads: int = 1, **settings: Any
) -> Any:
    """Fit the library's class `kind` from the initial factors p and q.

    `fix` is the advice to give if it diverges. It uses no more `threads` than the process was given
    in OMP_NUM_THREADS.
    """
    from implicit.recommender_base import ModelFitError
    from threadpoolctl import ThreadpoolController

    pools = ThreadpoolController()
    given = [pool["num_threads"] for pool in pools.select(user_api="openmp").info()]
    with pools.limit(limits=1, user_api="blas"):
        model = kind(num_threads=min([threads, *given]), **settings)
        model.user_factors, model.item_factors = p, q
        try:
            model.fit(positives(require_positives(ratings), weighted=True), show_progress=False)
        except ModelFitError:
            raise InputError(f"{kind.__name__} diverged. Give the model {fix}.") from None
    return model
