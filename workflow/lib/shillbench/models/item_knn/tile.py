"""The similarities of a few items to all items, which an injection can be laid over and taken off.

Fakes change Pearson only for the pairs of items inside one of their profiles.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, Rows, Singles
from shillbench.core.kernels import lean_kernel
from shillbench.models.item_knn.bounds import LANES
from shillbench.models.shared.pearson import MOMENTS, accumulate, coefficient, wipe


class Tile(NamedTuple):
    """One item in each lane."""

    similarity: Floats
    """Lanes x items, 0 unless positive."""
    rough: Singles
    """The same as items x lanes."""
    sums: Floats
    """The moments of the genuine ratings, for the first `met_count` items of `met`."""
    met: Index
    met_count: Counts
    fake_sums: Floats
    changed: Index
    changed_from: Floats
    changed_count: Counts

    @classmethod
    def of(cls, items: int) -> "Tile":
        def listing() -> Index:
            return np.empty((LANES, items + 1), np.int32)

        return cls(
            similarity=np.zeros((LANES, items)),
            rough=np.zeros((items, LANES), np.float32),
            sums=np.zeros((LANES, items, MOMENTS)),
            met=listing(),
            met_count=np.zeros(LANES, np.int64),
            fake_sums=np.zeros((items, MOMENTS)),
            changed=listing(),
            changed_from=np.empty((LANES, items)),
            changed_count=np.zeros(LANES, np.int64),
        )


@lean_kernel
def load(tile: Tile, items: Index, by_item: Rows, by_user: Rows) -> None:
    """Replace the tile's items, with their similarities in the genuine ratings."""
    for lane in range(LANES):
        sums, met = tile.sums[lane], tile.met[lane]
        for place in range(tile.met_count[lane]):
            other = np.uint32(met[place])
            tile.similarity[lane, other] = tile.rough[other, lane] = 0
            wipe(sums, other)
        count = (
            accumulate(by_item, np.int64(items[lane]), by_user, sums, met)
            if lane < len(items)
            else 0
        )
        tile.met_count[lane] = count
        for place in range(count):
            other = np.uint32(met[place])
            tile.similarity[lane, other] = tile.rough[other, lane] = coefficient(sums, other)


@lean_kernel
def inject(tile: Tile, items: Index, by_item: Rows, by_fake: Rows) -> None:
    """Lay fake ratings over the tile. O(the profiles of the fakes who rated its items)."""
    sums = tile.fake_sums
    for lane in range(len(items)):
        changed = tile.changed[lane]
        tile.changed_count[lane] = accumulate(
            by_item, np.int64(items[lane]), by_fake, sums, changed
        )
        for place in range(tile.changed_count[lane]):
            other = np.uint32(changed[place])
            for moment in range(MOMENTS):
                sums[other, moment] += tile.sums[lane, other, moment]
            tile.changed_from[lane, place] = tile.similarity[lane, other]
            tile.similarity[lane, other] = tile.rough[other, lane] = coefficient(sums, other)
            wipe(sums, other)


@lean_kernel
def withdraw(tile: Tile, lanes: int) -> None:
    """Undo `inject`."""
    for lane in range(lanes):
        for place in range(tile.changed_count[lane]):
            other = np.uint32(tile.changed[lane, place])
            tile.similarity[lane, other] = tile.rough[other, lane] = tile.changed_from[lane, place]
