"""Extract item features of one type from a graph (Anelli et al. 2020, sections 3.1 and 4.1).

A first hop is a (predicate, object) pair of an item. A chain is a first hop followed by a
(predicate, object) pair of its object. Hop 1 has the first hops as features, and hop 2 has both.
"""

from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import get_args

import numpy as np

from shillbench.core.arrays import Counts, Flags, Ids, Index, Rows, starts
from shillbench.core.errors import InputError, unknown
from shillbench.graph.features import Features
from shillbench.graph.neighbourhood import Neighbourhood
from shillbench.graph.predicates import listing, types_of
from shillbench.graph.settings import FeatureRules, Kind
from shillbench.graph.terms import shortened


class Extraction:
    """The items' first hops and the frequency filter on them, which all feature sets share."""

    def __init__(self, graph: Neighbourhood, items: Ids, rules: FeatureRules) -> None:
        self.graph, self.size = graph, len(items)
        self.types = types_of(graph.predicates, rules.predicates)
        item, predicate, value = graph.first_of(items).T
        width = max(len(graph.predicates), 1)
        pairs, feature = np.unique(value.astype(np.int64) * width + predicate, return_inverse=True)
        order = np.lexsort((feature, item))
        self.item, self.feature = item[order], feature[order]
        self.object, self.predicate = np.divmod(pairs, width)
        self.item_count = np.bincount(feature, minlength=len(pairs))
        # Exact fractions, because floats would put 1 - 13 / 5000 on the wrong side of 0.9974.
        self.threshold = Fraction(str(rules.feature_filter))
        self.min_items = ceil((1 - self.threshold) * self.size)
        self.passes = (self.item_count >= self.min_items) & ~self._too_distinct()[self.predicate]

    def features(self, kind: Kind, hop: int) -> Features:
        """The features of a type, which may be none."""
        of_kind = self.of_kind(kind)
        found = of_kind[self.predicate]
        kept = found & self.passes
        weight = kept * (1 + (self._chains(of_kind, kept) if hop == 2 else 0))
        is_kept = kept[self.feature]
        item, feature = self.item[is_kept], self.feature[is_kept]
        column = (np.cumsum(kept) - 1).astype(np.int32)[feature]
        start = starts(np.bincount(item, minlength=self.size))
        rows = Rows(start, column, weight[feature].astype(np.float64))
        return Features(rows, int(weight.sum() + (found & ~kept).sum()), int(weight.sum()))

    def uses(self) -> Counts:
        """How many first hops each predicate has."""
        return self._per_predicate(self.predicate[self.feature])

    def most_used(self) -> list[tuple[str, str, int]]:
        """Each first-hop predicate's short name, type and number of uses, most used first."""
        uses = self.uses()
        return [
            (shortened(str(self.graph.predicates[p])), str(self.types[p]), int(uses[p]))
            for p in np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
        ]

    def explain_empty(self, kind: Kind) -> str:
        """Why a feature set is empty, and how to fix that."""
        declare = f"declare `lacks: [{kind}]` on the dataset"
        if found := self.of_kind(kind)[self.predicate].sum():
            return (
                f"The filter drops all {found:,} {kind} features: each belongs to fewer than "
                f"{self.min_items} items, or to a predicate whose values hardly ever repeat. "
                f"Raise the dataset's `feature_filter` (1 keeps all), or {declare}."
            )
        fix = f"List the {kind} ones under the dataset's `predicates.{kind}`"
        if kind in ("factual", "all"):
            fix = "Take some out of the lists under the dataset's `predicates`"
        present = listing([f"{name} ({uses:,})" for name, _, uses in self.most_used()])
        return f"No item has {kind} features. The predicates found: {present}. {fix}, or {declare}."

    def of_kind(self, kind: Kind) -> Flags:
        return np.asarray(self.types != "noisy" if kind == "all" else self.types == kind)

    def _too_distinct(self) -> Flags:
        """Whether each predicate has a new value in nearly every use, as titles and ids do."""
        counts = zip(
            self._per_predicate(self.predicate).tolist(), self.uses().tolist(), strict=True
        )
        return np.array([values > self.threshold * uses for values, uses in counts], np.bool_)

    def _per_predicate(self, predicate: Counts | Index) -> Counts:
        return np.bincount(predicate, minlength=len(self.graph.predicates))

    def _chains(self, of_kind: Flags, kept: Flags) -> Counts:
        """How many chains of the type start with each first hop."""
        if not self.graph.followed[self.object[kept]].all():
            raise InputError(
                f"second_hop_from: {self.graph.second_hop_from} skips objects that the filter "
                f"keeps. Set it to {max(self.min_items, 1)} or less."
            )
        value, predicate, count = self.graph.second.T
        second_hops = np.bincount(value, count * of_kind[predicate], len(self.graph.followed))
        return second_hops.astype(np.int64)[self.object]


def extract(
    graph: Neighbourhood, items: Ids, rules: FeatureRules, kind: Kind, hop: int
) -> Features:
    """The items' features. An empty set is an error, as it could not guide a semantic attack."""
    for key, value, choices in (("feature type", kind, get_args(Kind)), ("hop", hop, (1, 2))):
        if value not in choices:
            raise unknown(key, value, choices)
    extraction = Extraction(graph, items, rules)
    if not (features := extraction.features(kind, hop)).kept:
        raise InputError(extraction.explain_empty(kind))
    # No filter applies to the edges: the rarest links say most about two items.
    return replace(features, hop=hop, graph=graph.edges_of(items, extraction.of_kind(kind), hop))
