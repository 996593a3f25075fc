"""What every measure of relatedness must do, checked on a small graph."""

from collections.abc import Iterator

import numpy as np

from shillbench.core.arrays import Floats, Ids, positions
from shillbench.graph.extract import extract
from shillbench.graph.features import Features
from shillbench.graph.neighbourhood import Neighbourhood
from shillbench.graph.relatedness.base import Measure
from shillbench.graph.settings import FeatureRules
from shillbench.testing.faults import faults_in

ITEMS, GENRES = 13, 3


def check_measure(measure: Measure) -> list[str]:
    """One sentence for each way in which a measure breaks the contract; empty if it passes.

    `Features.relatedness` itself refuses a wrong shape, and numbers that are not finite.
    """
    return faults_in((f"At hop {hop}", _faults(measure, hop)) for hop in (1, 2))


def _faults(measure: Measure, hop: int) -> Iterator[str]:
    items = np.array([f"{n:02}" for n in range(ITEMS)])
    features = _sample(items, hop).under(measure)
    given = [array.copy() for array in features.arrays().values()]
    table = _table(features)
    if not all(map(np.array_equal, given, features.arrays().values())):
        yield "It changed the features that it was given. Work on a copy."
    elif not np.array_equal(table, _table(features)):
        yield "Two runs gave different numbers. Draw from a fixed seed."
    elif not np.allclose(table, _table(_sample(items[::-1], hop).under(measure))[::-1, ::-1]):
        yield "Its numbers changed with the order of the items. Keep no state between datasets."
    elif table[0, GENRES] <= table[0, 1]:
        yield (
            "An item with the same facts as the target scored no higher than one with none in "
            "common. Return a relatedness, and not a distance."
        )


def _table(features: Features) -> Floats:
    return np.array([features.relatedness(target) for target in positions(ITEMS)[:, None]])


def _sample(items: Ids, hop: int) -> Features:
    """Each genre has its own director and parent. The last item is not in the graph."""
    of_item = {
        f"{n:02}": {("genre", f"genre {n % GENRES}"), ("director", f"director {n % GENRES}")}
        for n in range(ITEMS - 1)
    }
    of_object = {f"genre {n}": {("broader", f"parent {n}")} for n in range(GENRES)}
    return extract(Neighbourhood.of(of_item, of_object), items, FeatureRules(), "all", hop)
