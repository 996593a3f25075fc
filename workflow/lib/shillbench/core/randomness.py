"""Keyed randomness: a draw depends on the seed and on a name for it, not on the order of draws."""

import json
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from shillbench.core.arrays import Floats, Index, Keys


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little")


def key(seed: int, *what: str | int) -> int:
    """64 bits that depend on the seed and on what is drawn, such as ("fillers", target id)."""
    return _hash(json.dumps([seed, *what]))


def stream(seed: int, *what: str | int) -> np.random.Generator:
    """A generator seeded with `key(seed, *what)`."""
    return np.random.default_rng(key(seed, *what))


def id_keys(ids: Iterable[str]) -> Keys:
    """A hash of each id's text."""
    return np.fromiter(map(_hash, ids), np.uint64)


def mix(keys: Keys, salt: Keys | int) -> Keys:
    """Hash each key with a salt (the SplitMix64 finaliser)."""
    bits: Keys = keys * np.uint64(0x9E3779B97F4A7C15) + np.asarray(salt, np.uint64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def sample(keys: Keys, count: int | None, seed: int, what: str) -> Index:
    """The positions of `count` of the keys, ascending. A larger sample contains a smaller one."""
    return np.sort(np.argsort(mix(keys, key(seed, what)))[:count]).astype(np.int32)


def uniform(keys: Keys) -> Floats:
    """Map hashes from `mix` to uniform numbers strictly between 0 and 1."""
    return ((keys >> np.uint64(12)) + 0.5) / 2.0**52


def uniform_rows(keys: Keys, salt: int, width: int) -> Floats:
    """`width` uniform draws for each key: a row depends on its key and the salt alone."""
    return uniform(mix(np.arange(width, dtype=np.uint64), mix(keys, salt)[:, None]))


def normal_rows(keys: Keys, salt: int, width: int) -> Floats:
    """`width` standard normal draws for each key (Box-Muller)."""
    draws = uniform_rows(keys, salt, 2 * width)
    radius: Floats = np.sqrt(-2 * np.log(draws[:, ::2]))
    return radius * np.cos(2 * np.pi * draws[:, 1::2])
