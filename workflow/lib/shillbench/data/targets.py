"""Choose the items to attack. Test ratings count too, so targets do not depend on the split."""

from itertools import zip_longest

import numpy as np

from shillbench.core.arrays import Flags, Ids, Index, positions
from shillbench.core.errors import InputError
from shillbench.core.randomness import key, mix
from shillbench.data.dataset import Intent
from shillbench.data.ratings import Ratings
from shillbench.data.settings import USUAL_TARGETS, Band, Targets

DAMPING = 10
"""A damped mean counts this many ratings at the global mean beside an item's own."""


def popularity_bands(ratings: Ratings) -> Ids:
    """Each item's band: the most rated tenth is the head, and the least rated half the tail."""
    count = len(ratings.items)
    rank = np.argsort(np.lexsort((ratings.item_keys, -ratings.item_count)))
    return np.select([10 * rank < count, 2 * rank < count], ["head", "middle"], "tail")


def choose_targets(
    ratings: Ratings, wanted: Targets, band: Ids, described: Flags | None, seed: int
) -> dict[Intent, Index]:
    """The targets of each intent. A larger `count` adds to those of a smaller one."""
    if wanted.items:
        named = _named(ratings, wanted.items)
        return {"push": named, "nuke": named}
    tie_keys = mix(ratings.item_keys, key(seed, "targets"))
    push = positions(len(tie_keys))[np.argsort(tie_keys)]
    if described is not None:
        push = push[described[push]]
    if wanted.bands:
        push = _interleaved(push, band, wanted.bands)
    if len(push) < (1 if wanted.count == USUAL_TARGETS else wanted.count):
        which = "items" if described is None else "items that the graph describes"
        raise InputError(
            f"targets.count: {wanted.count} targets cannot be drawn from the {len(push)} {which}"
            f"{' in `targets.bands`' if wanted.bands else ''}. Ask for fewer."
        )
    rated = ratings.item_count
    damped = (rated * ratings.item_mean + DAMPING * ratings.mean) / (rated + DAMPING)
    best = positions(len(tie_keys))[np.lexsort((tie_keys, -rated, -damped.round(9)))]
    nuke = _interleaved(best, band, wanted.bands or ["head"])
    return {"push": push[: wanted.count], "nuke": nuke[: wanted.count]}


def refitted_targets(count: int) -> int:
    """How many of a cell's targets are refitted with other seeds: a tenth, and at least three."""
    return min(count, max(3, count // 10))


def _interleaved(ranked: Index, band: Ids, bands: list[Band]) -> Index:
    """The first of each band, then the second of each, and so on."""
    per_band = [ranked[band[ranked] == name].tolist() for name in sorted(set(bands))]
    return np.array([n for turn in zip_longest(*per_band) for n in turn if n is not None], np.int32)


def _named(ratings: Ratings, ids: list[str]) -> Index:
    ids = list(dict.fromkeys(ids))
    found = ratings.item_positions(ids)
    if missing := [repr(item) for item, position in zip(ids, found, strict=True) if position < 0]:
        raise InputError(
            f"targets.items: the dataset has no item {', '.join(missing[:10])}, or its filters "
            f"dropped it. Its ids look like {str(ratings.items[0])!r}. Quote an id that YAML "
            "would change, such as '007'."
        )
    return found
