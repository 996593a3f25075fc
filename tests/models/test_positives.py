"""als and bpr, which learn from liked ratings alone."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from shillbench.core.arrays import positions
from shillbench.core.errors import InputError
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings
from shillbench.models.als import INITIAL_SCALE, Als
from shillbench.models.bpr import Bpr
from shillbench.models.shared.positives import initial, positives
from tests.samples import from_ids, random_ratings

MODELS = [Als(factors=4, regularisation=1), Bpr(factors=8, rate=0.05)]


def two_camps():
    """Even users use half of the even items, and odd users half of the odd ones."""
    same = np.add.outer(range(80), range(40)) % 2 == 0
    user, item = np.nonzero(same & (np.random.default_rng(0).random(same.shape) < 0.5))
    ids = (np.array([f"{n:02}" for n in range(count)]) for count in same.shape)
    return Ratings.from_positions(*ids, user, item, np.ones(len(user)), feedback="clicks"), same


@pytest.mark.parametrize(
    ("levels", "liked"), [([1, 2, 3, 4, 5], [0, 0, 0, 1, 1]), ([-2, -1, 0], [0, 0, 1]), ([1], [1])]
)
def test_a_positive_is_above_the_middle_of_the_scale(levels, liked):
    ratings = from_ids(["u"] * len(levels), range(len(levels)), levels)
    assert positives(ratings).toarray().tolist() == [liked]


@pytest.mark.parametrize("model", MODELS)
def test_bottom_ratings_do_not_become_clicks(model):
    ratings = random_ratings(0)
    haters = Profiles.of(5, np.repeat(range(5), 7), range(35), np.ones(35))
    before, after = (model.fit(each, 0) for each in (ratings, ratings.joined(haters)))
    assert after.scores(positions(60)) == pytest.approx(before.scores(positions(60)), abs=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_trained_and_folded_users_get_their_own_camp(model):
    ratings, same = two_camps()
    out = ratings.user < 6
    fit = model.fit(ratings.where(~out), 0).fold_in(ratings.where(out))
    best = np.argsort(-fit.scores(positions(80)), axis=1)[:, :10]
    assert np.take_along_axis(same, best, axis=1).all()


def test_divergence_names_the_setting():
    with pytest.raises(InputError, match="lower `rate`"):
        Bpr(rate=1e6).fit(two_camps()[0], 0)
    with pytest.raises(InputError, match="higher `regularisation`"):
        Als(confidence=1e38).fit(two_camps()[0], 0)


@pytest.mark.parametrize("factors", [3, 32, 45])
@pytest.mark.parametrize("feedback", ["clicks", "counts"])
def test_als_is_implicits_up_to_rounding(factors, feedback):
    every = random_ratings(factors, users=120, items=70)
    every = replace(every.as_clicks(), value=every.value, feedback=feedback)
    ratings, removed = every.where(every.user >= 5), every.where(every.user < 5)
    weights = every.matrix().astype(np.float32) if feedback == "counts" else positives(every)
    fit = Als(factors=factors, epochs=8).fit(ratings, 1).fold_in(removed)
    with threadpool_limits(1):
        theirs = AlternatingLeastSquares(factors, 10, alpha=2, iterations=8, num_threads=1)
        theirs.user_factors = INITIAL_SCALE * initial(every.user_keys, 1, "users", factors)
        theirs.item_factors = INITIAL_SCALE * initial(every.item_keys, 1, "items", factors)
        theirs.fit(sparse.csr_matrix(weights.toarray() * (positions(120) >= 5)[:, None]), False)
        theirs.user_factors[:5] = theirs.recalculate_user(positions(5), weights[:5])
    expected = theirs.user_factors @ theirs.item_factors.T
    assert expected[:5].max() > 0.5
    np.testing.assert_allclose(fit.scores(positions(120)), expected, atol=3e-3)


@pytest.mark.parametrize(
    ("library", "raised", "words"),
    [("libgomp.so.1", InputError, "apt install libgomp1"), ("libc.so.6", ImportError, "libc")],
)
def test_a_missing_openmp_is_told_from_other_import_errors(
    library, raised, words, tmp_path, monkeypatch
):
    message = f"{library}: cannot open shared object file: No such file or directory"
    (tmp_path / "implicit.py").write_text(f"raise ImportError({message!r})")
    monkeypatch.syspath_prepend(tmp_path)
    for name in [name for name in sys.modules if name.partition(".")[0] == "implicit"]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(raised, match=words):
        Bpr().fit(random_ratings(0), 0)
