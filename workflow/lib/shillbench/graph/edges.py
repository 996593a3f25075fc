"""The graph around the items as numbered nodes and edges, for measures that follow paths."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Index, Rows, starts
from shillbench.graph.terms import Fact, is_literal


@dataclass(frozen=True, eq=False)
class Edges:
    """Each triple between two nodes, once.

    An item is a node with the edges of all its entities, in and out. Items with the same entities
    and facts are the same node. A literal is a node for each of its predicates, so that equal
    values in two columns link nothing.
    """

    node_of_item: Index
    triples: Index
    """Rows of head, predicate and tail."""

    @classmethod
    def of(
        cls,
        of_item: Mapping[str, Collection[Fact]],
        of_object: Mapping[str, Collection[Fact]],
        entities: Mapping[str, Collection[str]],
        predicates: Mapping[str, int],
    ) -> Self:
        """The edges within two hops of the items, which are taken in sorted order."""
        items: dict[object, int] = {}
        nodes: dict[str | Fact, list[int]] = defaultdict(list)
        node_of_item, facts = [], []
        for item in sorted(of_item):
            own = frozenset(entities.get(item, ()))
            key = (own, frozenset(of_item[item])) if own else item
            if key not in items:
                items[key] = len(items)
                facts.append(of_item[item])
                for entity in own:
                    nodes[entity].append(items[key])
            node_of_item.append(items[key])

        def rows(heads: range, follow: bool) -> Iterator[tuple[int, int, int]]:
            for head in heads:
                for predicate, value in sorted(facts[head]):
                    name = (predicate, value) if is_literal(value) else value
                    if not (tails := nodes[name]):
                        tails.append(len(facts))
                        facts.append(of_object.get(value, ()) if follow else ())
                    for tail in tails:
                        if tail != head:
                            yield head, predicates[predicate], tail

        first = as_table(rows(range(len(items)), follow=True))
        second = as_table(rows(range(len(items), len(facts)), follow=False))
        # Two entities of one item may both be the object of a predicate.
        return cls(np.array(node_of_item, np.int32), _distinct(np.concatenate([first, second])))

    def around(self, items: Index, of_type: Flags, hop: int) -> "Edges":
        """The edges with these predicates that are reached from some items in `hop` steps.

        An item of -1 is not in the graph, and gets a node without edges.
        """
        node_of_item = np.append(self.node_of_item, np.int32(self.nodes))[items]
        triples = self.triples[of_type[self.triples[:, 1]]]
        is_head = np.zeros(self.nodes + 1, np.bool_)
        is_head[node_of_item] = True
        for _ in range(hop - 1):
            is_head[triples[is_head[triples[:, 0]], 2]] = True
        return Edges(node_of_item, triples[is_head[triples[:, 0]]])

    @cached_property
    def nodes(self) -> int:
        """A bound on the nodes' numbers."""
        return 1 + int(max(self.node_of_item.max(initial=0), self.triples[:, ::2].max(initial=0)))

    @cached_property
    def degree(self) -> Counts:
        """How many edges enter or leave each node."""
        return np.bincount(self.triples[:, ::2].ravel(), minlength=self.nodes)

    def undirected(self, values: Floats) -> Rows:
        """A row for each node, with the other end and the value of each of its edges.

        Edges to dead ends are left out, since they are on no path between items.
        """
        leads_on = self.degree > 1
        leads_on[self.node_of_item] = True
        head, _, tail = self.triples.T
        kept = leads_on[head] & leads_on[tail]
        head, tail = head[kept], tail[kept]
        row, column = np.concatenate([head, tail]), np.concatenate([tail, head])
        order = np.argsort(row, kind="stable")
        start = starts(np.bincount(row, minlength=self.nodes))
        return Rows(start, column[order], np.tile(values[kept], 2)[order])


def as_table(rows: Iterator[tuple[int, int, int]]) -> Index:
    return np.fromiter(chain.from_iterable(rows), np.int32).reshape(-1, 3)


def _distinct(rows: Index) -> Index:
    rows = rows[np.lexsort(rows.T[::-1])]
    return rows[np.diff(rows, axis=0, prepend=-1).any(axis=1)]
