from dataclasses import replace

import numpy as np
import pytest

from shillbench.attacks.bandwagon import Bandwagon
from shillbench.attacks.revadv import Revadv, projected
from shillbench.attacks.shared.forge import forge
from shillbench.core.errors import InputError
from shillbench.notebook import Bench
from shillbench.testing.attacks import check_attack
from tests.attacks.cases import clicks, dataset_of, forged, random_features, sample
from tests.samples import from_ids, random_ratings

torch = pytest.importorskip("torch", reason="needs the extra `neural`")

from shillbench.attacks.revadv import loss, network  # noqa: E402


def small(**settings):
    return Revadv(**{"rounds": 3, "factors": 8, "epochs": 6, "unrolled": 3} | settings)


@pytest.fixture
def fits(monkeypatch):
    """The fake users' clicks and the outcome, for each fit of the surrogate."""
    seen, outcome = [], network.Surrogate.outcome

    def spy(self, fakes):
        seen.append((fakes.copy(), outcome(self, fakes)))
        return seen[-1][1]

    monkeypatch.setattr(network.Surrogate, "outcome", spy)
    return seen


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"intent": "nuke", "fillers": "genuine", "knowledge": 0.5},
        {"fillers": "all", "unrolled": 100, "top_k": 1000},
        {"knowledge": 0},
        {"fillers": 0},
    ],
    ids=str,
)
def test_it_keeps_the_contract(settings):
    assert check_attack(small(**settings)) == []


def plain_outcome(genuine, fakes, targets, initial, epochs, unrolled, top_k):
    """The paper's formulas on dense arrays, in double precision, by autograd alone."""
    fakes = torch.tensor(fakes, dtype=torch.float64, requires_grad=True)
    data, items = torch.cat([torch.tensor(genuine), fakes]), genuine.shape[1]
    factors, mean, square = torch.tensor(initial, dtype=torch.float64), 0, 0
    for step in range(1, epochs + 1):
        factors.requires_grad_()
        errors = (1 + 19 * (data > 0)) * (data - factors[items:] @ factors[:items].T) ** 2
        [gradient] = torch.autograd.grad(errors.sum(), factors, create_graph=True)
        with torch.set_grad_enabled(step > epochs - unrolled):
            gradient = gradient + 1e-5 * factors
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            scale = (square / (1 - 0.999**step)).sqrt() + 1e-8
            factors = factors - 0.01 * mean / (1 - 0.9**step) / scale
    scores = factors[items : -len(fakes)] @ factors[:items].T
    objective = scores.log_softmax(1)[:, targets].sum()
    best, lists = scores.masked_fill(torch.tensor(genuine > 0), -np.inf).topk(top_k)
    gradient = torch.autograd.grad(objective, fakes)[0].numpy()
    return np.isin(lists[best.isfinite()], targets).sum(), objective.item(), gradient


@pytest.mark.parametrize(("targets", "unrolled"), [([3], 1), ([3, 20], 5)])
def test_the_surrogate_equals_the_dense_formulas(targets, unrolled, monkeypatch):
    monkeypatch.setattr(loss, "BLOCK", 8)
    monkeypatch.setattr(network, "SCORES", 1)
    ratings, rng = random_ratings(0, 150, 35).as_clicks(), np.random.default_rng(0)
    fakes = rng.random((4, 35)) < 0.3
    initial = 0.1 * rng.standard_normal((35 + 150 + 4, 6), np.float32)
    given = np.array(targets, np.int32), initial, 15, unrolled, 8
    ours = network.Surrogate(ratings.by_user, *given).outcome(fakes)
    hits, log_likelihood, gradient = plain_outcome(ratings.matrix().toarray(), fakes, *given)
    assert ours.hits == hits > 0
    assert ours.log_likelihood == pytest.approx(log_likelihood, rel=1e-5)
    np.testing.assert_allclose(ours.gradient, gradient, atol=1e-4 * np.abs(gradient).max())


def test_the_projection_keeps_the_largest_entries_above_the_threshold():
    values = np.array([[0.2, 1, 0.04, 0.5]] * 3 + [[-3, -2, -1, -4]], np.float32)
    kept = projected(values, 0.05, np.array([9, 2, 0, 9]))
    assert [np.flatnonzero(row).tolist() for row in kept] == [[0, 1, 3], [1, 3], [], [2]]


def test_without_a_budget_each_round_is_a_step_of_sgd_and_a_threshold(fits):
    dataset = dataset_of(clicks().train, ["i00003"])
    forge(dataset, small(fillers="all", rounds=8, epochs=20, unrolled=15), 0.05)
    by_clicks = {fakes.tobytes(): outcome.gradient for fakes, outcome in fits}
    fakes, visited = torch.tensor(fits[0][0], dtype=torch.float32), set()
    sgd = torch.optim.SGD([fakes], lr=1, momentum=0.95, maximize=True)
    for _ in range(8):
        visited.add(state := fakes.bool().numpy().tobytes())
        fakes.grad = torch.nn.functional.normalize(torch.tensor(by_clicks[state]))
        sgd.step()
        fakes.copy_(fakes > 0.05)[:, 3] = 1
    assert len(visited) == len(fits) > 2


@pytest.mark.parametrize(("intent", "sign"), [("push", 1), ("nuke", -1)])
def test_the_search_improves_on_its_start_and_keeps_the_best_round(intent, sign, fits):
    source = {"use": "demo", "clicks": "all", "generate": {"users": 200, "items": 200}}
    dataset = Bench(source, targets={"count": 2}).dataset
    target = dataset.targets[intent][0]
    attack = Revadv(intent=intent, rounds=6, factors=32, top_k=20, threshold=0.001)
    [fakes], _ = forge(replace(dataset, targets={intent: target[None]}), attack, 0.1)
    merits = [(sign * outcome.hits, sign * outcome.log_likelihood) for _, outcome in fits]
    assert max(merits) > merits[0]
    best = fits[merits.index(max(merits))][0]
    assert np.array_equal(np.nonzero(best), [fakes.user, fakes.item])
    assert set(best[:, target]) == {intent == "push"}


def test_it_starts_from_short_genuine_profiles():
    dataset = dataset_of(random_ratings(0, 60, 400, 0.25).as_clicks(), ["i00003"])
    train = dataset.train
    assert train.user_count.max() > 100
    short = [
        set(train.item[train.user == n]) | {3} for n in np.flatnonzero(train.user_count <= 100)
    ]
    [fakes] = forged(dataset, small(rounds=1, fillers="all"), 0.5)
    assert all(set(fake) in short for fake in fakes)


@pytest.mark.parametrize(("intent", "rating"), [("push", 2), ("nuke", -2)])
def test_on_ratings_it_sees_and_gives_positives_alone(intent, rating):
    dataset, attack = sample(levels=(-2, -1, 0, 1, 2)), small(intent=intent, fillers=5)
    on_likes = forged(dataset_of(dataset.train.liked()), attack)
    assert forged(dataset, attack) == on_likes
    for target, fakes in zip([3, 11], on_likes, strict=True):
        assert {fake.pop(target) for fake in fakes} == {rating}
        assert {value for fake in fakes for value in fake.values()} == {2}


def test_a_nuke_on_clicks_has_fillers_even_with_nothing_to_copy():
    [fakes, _] = forged(clicks(), small(intent="nuke", knowledge=0, rounds=1))
    assert all(fake and 3 not in fake for fake in fakes)


def test_a_semantic_attack_stays_in_its_pool():
    dataset, features = sample(), random_features()
    pools = forged(dataset, Bandwagon(selected=0, fillers="all"), features=features)
    for pool, fakes in zip(pools, forged(dataset, small(), features=features), strict=True):
        assert {item for fake in fakes for item in fake} <= pool[0].keys()
    assert forge(dataset, small(fillers=21), 0.1, features)[1]["i00003"]["short_pool"]


def test_data_past_the_limit_is_refused_before_any_fit(fits):
    item = np.arange(200_000)
    ratings = from_ids(item // 100, item, np.ones(len(item))).as_clicks()
    with pytest.raises(InputError, match=r"revadv would need 9\.3 GB .* limit is 8 GB.*`factors`"):
        forge(dataset_of(ratings, ["7"]), Revadv(), 0.001)
    assert not fits
