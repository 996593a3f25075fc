"""What every attack must do, checked on small generated ratings. Built-ins and plug-ins alike."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace

import numpy as np

from shillbench.attacks.base import Attack
from shillbench.attacks.shared.forge import forge
from shillbench.core.arrays import Rows, positions
from shillbench.core.randomness import stream
from shillbench.data.dataset import Dataset
from shillbench.data.prepare import prepare
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import DAY, Ratings
from shillbench.data.settings import Targets
from shillbench.graph.features import Features
from shillbench.testing.faults import faults_in

USERS, ITEMS, SIZE = 40, 60, 0.2


def check_attack(attack: Attack) -> list[str]:
    """One sentence for each way in which an attack breaks the contract; empty if it passes.

    `forge` itself refuses a wrong count, unknown or repeated items, and ratings off the scale.
    """
    stars = [1.0, 2, 3, 4, 5]
    cases = {
        "ratings from 1 to 5": (sample_dataset(stars), SIZE),
        "ratings from -1 to 1 and one fake user": (
            sample_dataset([-1, -0.5, 0, 0.5, 1]),
            1 / USERS,
        ),
        "targets together": (replace(sample_dataset(stars), together=True), SIZE),
    }
    return faults_in((f"With {case}", _faults(attack, *given)) for case, given in cases.items())


def _faults(attack: Attack, dataset: Dataset, size: float) -> Iterator[str]:
    train = dataset.train
    given = {name: np.copy(array) for name, array in train.arrays().items()}
    fakes, _ = forge(dataset, attack, size)
    if not all(np.array_equal(given[name], array) for name, array in train.arrays().items()):
        yield "It changed the ratings that it was given. Work on a copy."
        return
    if not _same(fakes, forge(dataset, attack, size)[0]):
        yield "Two runs gave different profiles. Draw from `brief.stream` alone."
        return
    targets = dataset.targets[attack.intent]
    alone = replace(dataset, targets={attack.intent: targets[-1:]})
    if not dataset.together and not _same(fakes[-1:], forge(alone, attack, size)[0]):
        yield "A target's profiles changed with the other targets. Keep no state between briefs."
    pairs = zip(fakes, dataset.target_groups(attack.intent), strict=True)
    of_targets = np.concatenate([each.value[np.isin(each.item, own)] for each, own in pairs])
    direction = np.sum(of_targets - (train.bottom + train.top) / 2)
    if direction < 0 if attack.intent == "push" else direction > 0:
        yield f"It rates the target against its intent, {attack.intent}. Use `target_rating`."
    semantic, _ = forge(dataset, attack, size, sample_features())
    if attack.pool and attack.fillers != 0 and _same(fakes, semantic):
        yield "A graph changed nothing. Take fillers from `brief.pool`, or set `pool = None`."


def _same(ours: Sequence[Profiles], theirs: Sequence[Profiles]) -> bool:
    pairs = zip(map(astuple, ours), map(astuple, theirs), strict=True)
    return all(all(map(np.array_equal, *pair)) for pair in pairs)


def sample_dataset(levels: Sequence[float]) -> Dataset:
    """The first user and the last item, which is a target, have no rating."""
    rng = stream(0, "attack contract")
    rated = rng.random((USERS, ITEMS)) < np.linspace(0.4, 0.02, ITEMS)
    rated[0] = rated[:, -1] = False
    user, item = np.nonzero(rated)
    users, items = (np.array([f"{n:02}" for n in range(count)]) for count in rated.shape)
    value = rng.choice(levels, len(user))
    time = 1.7e9 + rng.integers(365 * DAY, size=len(user))
    ratings = Ratings.from_positions(users, items, user, item, value, levels, time=time)
    return prepare(ratings, targets=Targets(items=[items[2], items[-1]]))


def sample_features() -> Features:
    """Each item has one of five genres."""
    rows = Rows(np.arange(ITEMS + 1), positions(ITEMS) % 5, np.ones(ITEMS))
    return Features(rows, found=5, kept=5)
