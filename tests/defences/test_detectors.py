from dataclasses import replace
from itertools import combinations
from threading import Lock

import numpy as np
import pytest
from pydantic import Field, PrivateAttr, SecretStr

from shillbench.attacks.random import Random
from shillbench.attacks.shared.forge import forge
from shillbench.core.arrays import Rows, starts
from shillbench.core.components import built_in
from shillbench.core.errors import InputError
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector, anonymous
from shillbench.defences.pca import loadings
from shillbench.defences.popularity import Popularity
from shillbench.defences.rdma import rdma
from shillbench.defences.semantic import Semantic, coherence
from shillbench.defences.shared.scores import robust_z_score
from shillbench.defences.unrap import Unrap, hv
from shillbench.evaluation.detection import Quality
from shillbench.graph.features import Features
from tests.samples import from_ids, random_fakes, random_ratings

DETECTORS = built_in(Detector)


def features_of(held):
    item, feature = np.nonzero(held)
    rows = Rows(starts(held.sum(axis=1)), feature.astype(np.int32), np.ones(len(item)))
    return Features(rows, held.shape[1], held.shape[1])


def random_features(ratings):
    return features_of(np.random.default_rng(0).random((len(ratings.items), 8)) < 0.2)


def renamed(ratings, seed):
    """The same profiles under other names, and where each user went."""
    place = np.random.default_rng(seed).permutation(len(ratings.users))
    users = np.array([f"someone{number:05}" for number in range(len(place))])
    entries = place[ratings.user], ratings.item, ratings.value
    return Ratings.from_positions(users, ratings.items, *entries, ratings.levels), place


@pytest.mark.parametrize("seed", range(3))
def test_a_detector_is_shown_the_same_whoever_is_fake(seed):
    clean = random_ratings(seed)
    attacked = clean.joined(random_fakes(seed, clean, 3))
    view, disguised = anonymous(attacked)[0], anonymous(renamed(attacked, seed)[0])[0]
    for name, array in view.arrays().items():
        assert np.array_equal(array, disguised.arrays()[name]), name


def test_a_detector_that_cheats_by_name_or_position_learns_nothing(demo):
    class Cheat(Detector):
        threshold: float = 0

        def suspicion(self, ratings, features):
            assert not np.strings.startswith(ratings.users, "fake").any()
            assert not np.isin(ratings.user_keys, attacked.user_keys).any()
            return np.arange(len(ratings.users))

    attacked = demo.train.joined(forge(demo, Random(), 0.5)[0][0])
    is_fake = np.arange(len(attacked.users)) >= len(demo.train.users)
    assert Quality.of(Cheat().screen(attacked), is_fake, 0).auc == pytest.approx(0.5, abs=0.07)


def test_a_detector_remembers_nothing_of_an_earlier_call():
    class Remembering(Detector):
        _sizes: list = PrivateAttr(default_factory=list)

        def suspicion(self, ratings, features):
            self._sizes.append(len(ratings))
            return np.full(len(ratings.users), len(ratings) - self._sizes[0])

    clean, detector = random_ratings(0), Remembering(threshold=0)
    detector.screen(clean)
    assert detector.screen(clean.joined(random_fakes(0, clean, 3))).max() == 0


@pytest.mark.parametrize("private", [list, Lock])
def test_every_call_gets_the_settings_as_they_were_given(private):
    class Remote(Detector):
        token: SecretStr
        weights: list[float] = Field([0], exclude=True)
        _state: object = PrivateAttr(default_factory=private)

        def suspicion(self, ratings, features):
            seen.append((self.token.get_secret_value(), self.weights.pop()))
            return np.zeros(len(ratings.users))

    seen, detector = [], Remote(threshold=0, token="s3cret", weights=[1, 2])
    for _ in range(2):
        detector.screen(random_ratings(0))
    assert seen == [("s3cret", 2)] * 2


@pytest.mark.parametrize("name", DETECTORS)
def test_scores_follow_the_profiles(name):
    ratings = random_ratings(1)
    other, place = renamed(ratings, 1)
    detector, features = DETECTORS[name](), random_features(ratings)
    scores = detector.screen(ratings, features)
    assert detector.screen(other, features)[place] == pytest.approx(scores)
    assert np.array_equal(np.isneginf(scores), ratings.user_count == 0)


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize(
    ("users", "items", "levels"),
    [(1, 1, [4]), (1, 9, [1, 5]), (9, 1, [1, 5]), (2, 2, [0, 1]), (30, 12, [3]), (30, 12, [-2, 2])],
)
def test_degenerate_data_flags_nobody_in_error(name, users, items, levels):
    user, item = np.indices((users, items)).reshape(2, -1)
    ratings = from_ids(user, item, np.take(levels, item, mode="wrap"), levels)
    detector, features = DETECTORS[name](), random_features(ratings)
    with np.errstate(all="raise", under="ignore"):
        assert np.isfinite(detector.screen(ratings, features)).all()
    assert np.isneginf(detector.screen(ratings.where(ratings.value > 9), features)).all()


@pytest.mark.parametrize("scores", [np.zeros(2), np.nan])
def test_malformed_scores_are_refused(scores):
    class Broken(Detector):
        def suspicion(self, ratings, features):
            return scores if np.ndim(scores) else np.full(len(ratings.users), scores)

    with pytest.raises(InputError, match=r"Broken\.suspicion must return one finite number"):
        Broken(threshold=0).screen(random_ratings(0))


def test_rdma_by_hand():
    ratings = from_ids(list("aabc"), list("xyxx"), [5, 2, 1, 3])
    assert rdma(ratings) == pytest.approx([(2 / 3 + 0) / 2, 2 / 3, 0])


def test_popularity_ranks_by_the_mean_number_of_raters():
    ratings = from_ids(list("aabcd"), list("xyxxz"), np.ones(5))
    assert np.argsort(Popularity().screen(ratings), kind="stable").tolist() == [1, 2, 0, 3]


@pytest.mark.parametrize("seed", range(3))
def test_hv_and_loadings_equal_the_dense_formulas(seed):
    ratings = anonymous(random_ratings(seed))[0]
    full = ratings.matrix().toarray()
    deviation = full - full.mean(axis=1, keepdims=True)
    residue = deviation - full.mean(axis=0) + full.mean()
    rated = full > 0
    assert hv(ratings) == pytest.approx((residue**2 * rated).sum(1) / (deviation**2 * rated).sum(1))
    vectors = np.linalg.eigh(np.corrcoef(full))[1][:, -3:]
    assert np.abs(loadings(ratings, 3)) == pytest.approx(np.abs(vectors), abs=1e-7)


def test_a_rating_of_zero_is_not_a_gap():
    ratings = anonymous(random_ratings(0))[0]
    from_zero = replace(ratings, value=ratings.value - 1, levels=ratings.levels - 1)
    assert hv(from_zero) == pytest.approx(hv(ratings))


@pytest.mark.parametrize("intent", ["push", "nuke"])
def test_unrap_retrieves_only_users_who_move_the_target(intent):
    clean = random_ratings(0, users=300, items=200, density=0.15)
    fakes = random_fakes(0, clean, 7, count=30, fillers=25)
    if intent == "nuke":
        fakes = replace(fakes, value=np.where(fakes.item == 7, clean.bottom, fakes.value))
    attacked = clean.joined(fakes)
    flagged = Unrap(window=30).screen(attacked) > 1
    assert flagged[300:].mean() > 0.8
    assert np.isin(np.flatnonzero(flagged), attacked.user[attacked.item == 7]).all()


def test_coherence_is_the_mean_cosine_of_the_pairs():
    ratings = anonymous(random_ratings(2))[0]
    features = random_features(ratings)
    cosine = np.array([features.relatedness([item]) for item in range(len(ratings.items))])
    for user, found in enumerate(coherence(ratings, features)):
        items = [item for item in ratings.item[ratings.user == user] if features.covered[item]]
        pairs = [cosine[pair] for pair in combinations(items, 2)]
        assert found == pytest.approx(np.mean(pairs) if pairs else np.nan, nan_ok=True)


def test_semantic_flags_a_profile_of_one_genre():
    rng = np.random.default_rng(0)
    item = [*(rng.choice(200, 20, replace=False) for _ in range(99)), np.arange(20) * 10]
    ratings = Ratings.from_positions(
        np.arange(100).astype(str),
        np.arange(200).astype(str),
        np.repeat(np.arange(100), 20),
        np.ravel(item),
        np.ones(2000),
    )
    scores = Semantic().screen(ratings, features_of(np.arange(200)[:, None] % 10 == np.arange(10)))
    assert scores.argmax() == 99 and scores[99] > Semantic().threshold
    with pytest.raises(InputError, match="graph"):
        Semantic().screen(ratings)


def test_outliers_do_not_widen_the_scale():
    values = np.concatenate([np.random.default_rng(0).normal(5, 2, 5000), np.full(50, 1005.0)])
    assert robust_z_score(values)[-1] == pytest.approx(500, rel=0.06)
    assert robust_z_score(np.array([1.0] * 99 + [2.0]))[-1] > 3
