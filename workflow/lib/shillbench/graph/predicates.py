"""Give each of a graph's predicates its feature type, from the lists in the config."""

from difflib import get_close_matches

import numpy as np

from shillbench.core.arrays import Ids
from shillbench.core.errors import InputError
from shillbench.graph.settings import Predicates
from shillbench.graph.sources.wikidata import is_no_fact
from shillbench.graph.terms import PREFIXES, canonical, expanded, shortened

MAX_LISTED = 30


def types_of(predicates: Ids, lists: Predicates) -> Ids:
    """For each predicate: categorical, ontological, noisy or factual."""
    present = [_key(name) for name in predicates.tolist()]
    types: dict[str, str] = {}
    for kind, names in lists:
        for name in names:
            if (other := types.setdefault(_config_key(name), kind)) != kind:
                raise InputError(
                    f"predicates: {name!r} is both {other} and {kind}. "
                    "Set both lists, with it in only one."
                )
    for kind, names in lists:
        # The defaults cover many graphs, so most of them match nothing, also in a user's copy.
        allowed = {*present, *map(_config_key, getattr(Predicates(), kind))}
        if kind == "noisy":  # What Wikidata says beside its facts is already gone.
            allowed |= set(filter(is_no_fact, map(_config_key, names)))
        if absent := [name for name in names if _config_key(name) not in allowed]:
            raise InputError(f"predicates.{kind}: {_why_no_match(absent[0], predicates)}")
    return np.array([types.get(key, "factual") for key in present], np.str_)


def listing(names: list[str]) -> str:
    """The first names, and how many more there are."""
    rest = [f"and {len(names) - MAX_LISTED:,} more"] if len(names) > MAX_LISTED else []
    return ", ".join(names[:MAX_LISTED] + rest) or "none"


def _why_no_match(name: str, predicates: Ids) -> str:
    key, present = _config_key(name), [shortened(iri) for iri in predicates.tolist()]
    nearest = get_close_matches(shortened(expanded(name)), present, len(present) + 1, cutoff=0)
    fix = "Correct it or remove it"
    if ":" in key and "/" not in key and not key.startswith("urn:"):
        fix = f"Its prefix is not known: write the whole IRI, or use one of {', '.join(PREFIXES)}"
    return (
        f"{name!r} matches no predicate within two hops of the items. {fix}. "
        f"The predicates found, most similar first: {listing(nearest)}."
    )


def _config_key(name: str) -> str:
    return _key(canonical(expanded(name)))


def _key(predicate: str) -> str:
    """Case matters in an IRI, but not in a column's name."""
    return predicate if "://" in predicate else predicate.casefold()
