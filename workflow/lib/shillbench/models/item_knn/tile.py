"""A tile: the Pearson similarities of 64 items to all items, with and without an injection.

Fakes change the similarity only of pairs of items that one of them rates both of. So an injection
is applied to the tile in place, and then undone.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Counts, Flags, Floats, Index, Rows, Singles, aligned_zeros
from shillbench.core.kernels import lean_kernel
from shillbench.models.shared.pearson import (
    MOMENTS,
    PAIR,
    accumulate,
    clear_moments,
    coefficient,
    keep_if,
)
from shillbench.models.shared.simd import load, store

LANES = 64
"""A tile's items: one for each bit of an integer."""
Bytes = NDArray[np.uint8]


class Tile(NamedTuple):
    """Each of the tile's items has one lane, which is its index in these arrays."""

    similarity: Floats
    """Lanes x items, 0 unless positive."""
    single: Singles
    """The same in float32, as items x lanes."""
    coarse: Bytes
    """Room for some of those rows as bytes."""
    bias: Singles
    """Each lane's item bias after the current injection."""
    sums: Floats
    """Pearson's sums over the genuine ratings, valid where `is_corated`."""
    corated: Index
    corated_count: Counts
    is_corated: Flags
    """Lanes x items. Unlike `sums`, it fits in the cache."""
    new_sums: Floats
    """Room for one lane's sums, all 0 between uses."""
    changed: Index
    """The items whose similarity `add_fakes` changed. `changed_from` has the old values."""
    changed_from: Floats
    changed_count: Counts

    @classmethod
    def of(cls, items: int) -> "Tile":
        def listing() -> Index:
            return np.empty((LANES, items + 1), np.int32)

        return cls(
            similarity=np.zeros((LANES, items)),
            single=aligned_zeros(items, LANES, np.float32),
            coarse=aligned_zeros(items, LANES, np.uint8),
            bias=np.zeros(LANES, np.float32),
            sums=np.zeros((LANES, items, MOMENTS)),
            corated=listing(),
            corated_count=np.zeros(LANES, np.int64),
            is_corated=np.zeros((LANES, items), np.bool_),
            new_sums=np.zeros((items, MOMENTS)),
            changed=listing(),
            changed_from=np.empty((LANES, items)),
            changed_count=np.zeros(LANES, np.int64),
        )


@lean_kernel
def fill(tile: Tile, items: Index, by_item: Rows, by_user: Rows) -> None:
    """Replace the tile's items, with their similarities in the genuine ratings.

    O(the profiles of the users who rated those items).
    """
    sums = tile.new_sums
    for lane in range(LANES):
        corated = tile.corated[lane]
        for place in range(tile.corated_count[lane]):
            other = np.uint32(corated[place])
            tile.similarity[lane, other] = tile.single[other, lane] = 0
            tile.is_corated[lane, other] = False
        count = (
            accumulate(by_item, np.int64(items[lane]), by_user, sums, corated)
            if lane < len(items)
            else 0
        )
        tile.corated_count[lane] = count
        for place in range(count):
            other = np.uint32(corated[place])
            tile.similarity[lane, other] = tile.single[other, lane] = coefficient(sums, other)
            tile.is_corated[lane, other] = True
            store(load(PAIR, sums, other), tile.sums[lane], other)
            clear_moments(sums, other)


@lean_kernel
def add_fakes(tile: Tile, items: Index, by_item: Rows, by_fake: Rows) -> None:
    """Update the similarities with fake ratings. O(profiles of the fakes who rated the items)."""
    sums = tile.new_sums
    for lane in range(len(items)):
        changed = tile.changed[lane]
        count = accumulate(by_item, np.int64(items[lane]), by_fake, sums, changed)
        kept = np.uint64(0)
        for place in range(count):
            other = np.uint32(changed[place])
            has_r = (sums[other, 0] > 1) | tile.is_corated[lane, other]
            kept = keep_if(has_r, other, sums, changed, kept)
        tile.changed_count[lane] = kept
        for place in range(tile.changed_count[lane]):
            other = np.uint32(changed[place])
            genuine = load(PAIR, tile.sums[lane], other) * np.float64(tile.is_corated[lane, other])
            store(load(PAIR, sums, other) + genuine, sums, other)
            tile.changed_from[lane, place] = tile.similarity[lane, other]
            tile.similarity[lane, other] = tile.single[other, lane] = coefficient(sums, other)
            clear_moments(sums, other)


@lean_kernel
def restore(tile: Tile, lanes: int) -> None:
    """Undo `add_fakes`. O(changed similarities)."""
    for lane in range(lanes):
        for place in range(tile.changed_count[lane]):
            other = np.uint32(tile.changed[lane, place])
            tile.similarity[lane, other] = tile.single[other, lane] = tile.changed_from[lane, place]
