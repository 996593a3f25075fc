"""Which type each of a graph's predicates has."""

import numpy as np

from shillbench.core.arrays import Counts, Ids
from shillbench.core.errors import InputError
from shillbench.graph.settings import Predicates
from shillbench.graph.terms import PREFIXES, expanded, identity, shortened

LISTED = 30


def types_of(predicates: Ids, lists: Predicates) -> Ids:
    """For each predicate: categorical, ontological, noisy or factual."""
    present = [_key(name) for name in predicates.tolist()]
    types: dict[str, str] = {}
    for kind, names in lists:
        for name in names:
            key = _key(identity(expanded(name)))
            if ":" in key and "/" not in key and not key.startswith("urn:") and key not in present:
                raise InputError(
                    f"predicates.{kind}: the prefix of {name!r} is not known. "
                    f"Write the whole IRI, or use one of: {', '.join(PREFIXES)}."
                )
            if types.setdefault(key, kind) != kind:
                raise InputError(
                    f"predicates: {name!r} is both {types[key]} and {kind}. "
                    "Set both lists, with it in only one."
                )
    return np.array([types.get(key, "factual") for key in present], np.str_)


def listing(predicates: Ids, uses: Counts) -> str:
    """The most used predicates, with their counts."""
    used = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    named = [f"{shortened(str(predicates[p]))} ({uses[p]:,})" for p in used[:LISTED]]
    rest = [f"and {len(used) - LISTED:,} more"] if len(used) > LISTED else []
    return ", ".join(named + rest) or "none"


def _key(predicate: str) -> str:
    """Case matters in an IRI, but not in a column's name."""
    return predicate if "://" in predicate else predicate.casefold()
