import tracemalloc

import numpy as np
import pytest

from shillbench.attacks.average import Average
from shillbench.attacks.shared.forge import forge
from shillbench.data.prepare import prepare
from shillbench.data.settings import Targets
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import measure_clean
from shillbench.models.chiron import Chiron
from shillbench.models.item_knn import ItemKnn
from shillbench.models.mf import Mf
from shillbench.models.user_knn import UserKnn
from tests.samples import from_ids

USERS, ITEMS = 150_000, 3_000


@pytest.fixture(scope="module")
def dataset():
    rng = np.random.default_rng(0)
    first = rng.integers(ITEMS, size=USERS)
    item = np.column_stack([first, (first + rng.integers(1, 50, USERS)) % ITEMS]).ravel()
    ratings = from_ids(np.arange(2 * USERS) // 2, item, rng.integers(1, 6, 2 * USERS))
    return prepare(ratings, holdout=0, targets=Targets(count=1), sample_users=200)


@pytest.mark.parametrize(
    "model",
    [UserKnn(), ItemKnn(), Mf(factors=8, epochs=1), Chiron(starts=1, tolerance=0.1)],
    ids=lambda model: type(model).__name__,
)
def test_150_000_users_with_two_ratings_each_need_modest_memory(dataset, model):
    """One byte for each user and item would be 450 MB, and for each pair of users 22 GB."""
    fakes, _ = forge(dataset, Average(), 0.001)
    tracemalloc.start()
    try:
        clean, _ = measure_clean(dataset, model, [10])
        cell = measure_cell(dataset, model, "push", fakes, clean, [10])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert cell["fake_users"] == 150
    assert peak < 400e6
