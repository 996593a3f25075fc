"""The part of a knowledge graph within two hops of the items, in one form for all sources."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from shillbench.core.arrays import Flags, Ids, Index
from shillbench.graph.edges import Edges, as_table
from shillbench.graph.terms import Fact


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Items and predicates are positions in the sorted names. Objects are only numbered."""

    items: Ids
    """The rated items that the source links to an entity or lists."""
    predicates: Ids
    first: Index
    """One row for each triple about an item: item, predicate, object."""
    second: Index
    """Rows of object, predicate, and how many values the object has for that predicate."""
    edges: Edges
    """The same triples one by one, between nodes that are numbered in another way."""
    second_hop_from: int = 1
    """Objects that fewer items share were not followed."""
    notes: dict[str, Any] = field(default_factory=dict)
    """The redirected items and the unreadable lines, for coverage.json."""

    @classmethod
    def of(
        cls,
        of_item: Mapping[str, Collection[Fact]],
        of_object: Mapping[str, Collection[Fact]],
        entities: Mapping[str, Collection[str]] | None = None,
        **rest: Any,
    ) -> Self:
        """The neighbourhood with these distinct facts about items and about their objects.

        `entities` has the names by which an item may itself be an object.
        """
        items = sorted(of_item)
        uses: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for position, item in enumerate(items):
            for predicate, value in of_item[item]:
                uses[value].append((position, predicate))
        # Objects are ordered by their edges, because a blank node has no stable name.
        objects = sorted(
            (sorted(used), _per_predicate(of_object.get(value, ()))) for value, used in uses.items()
        )
        names = {p for used, _ in objects for _, p in used}
        names |= {p for _, outgoing in objects for p, _ in outgoing}
        code = {name: position for position, name in enumerate(sorted(names))}
        first = ((i, code[p], o) for o, (used, _) in enumerate(objects) for i, p in used)
        second = ((o, code[p], n) for o, (_, outgoing) in enumerate(objects) for p, n in outgoing)
        predicates = np.array(list(code), np.str_)
        tables = (
            as_table(first),
            as_table(second),
            Edges.of(of_item, of_object, entities or {}, code),
        )
        return cls(np.array(items, np.str_), predicates, *tables, **rest)

    def described(self) -> Ids:
        """The ids of the items that have any triple, sorted."""
        return self.items[np.unique(self.first[:, 0])]

    @cached_property
    def followed(self) -> Flags:
        """Whether each object's second hop was read."""
        item, _, value = self.first.T
        # Rows are sorted by object and item, so an item's uses of one object are adjacent.
        is_new = (np.diff(item, prepend=-1) != 0) | (np.diff(value, prepend=-1) != 0)
        return np.bincount(value[is_new]) >= self.second_hop_from

    def first_of(self, items: Ids) -> Index:
        """The rows of `first` about these items, renumbered to positions in `items`."""
        place = {item: position for position, item in enumerate(items.tolist())}
        moved = np.fromiter((place.get(item, -1) for item in self.items.tolist()), np.int32)
        rows = np.column_stack([moved[self.first[:, 0]], self.first[:, 1:]])
        return rows[rows[:, 0] >= 0]

    def edges_of(self, items: Ids, of_type: Flags, hop: int) -> Edges | None:
        """The edges with these predicates within `hop` of the items. None if any were skipped."""
        if hop == 2 and self.second_hop_from > 1:
            return None
        place = np.minimum(np.searchsorted(self.items, items), len(self.items) - 1)
        known = np.where(self.items[place] == items, place, -1).astype(np.int32)
        return self.edges.around(known, of_type, hop)

    def save(self, path: Path) -> None:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["notes"] = json.dumps(self.notes)
        edges = values.pop("edges")
        np.savez(path, **values, node_of_item=edges.node_of_item, triples=edges.triples)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        with np.load(path) as file:
            stored = dict(file)
        notes, min_items = json.loads(str(stored.pop("notes"))), int(stored.pop("second_hop_from"))
        edges = Edges(stored.pop("node_of_item"), stored.pop("triples"))
        return cls(**stored, edges=edges, second_hop_from=min_items, notes=notes)


def skipped_lines(notes: dict[str, Any]) -> list[str]:
    """Messages about unreadable lines, from coverage.json or `Neighbourhood.notes`."""
    if not (count := notes["unreadable_lines"]):
        return []
    return [f"Lines of the graph that cannot be read: {count:,}.", *notes["unreadable_examples"]]


def _per_predicate(facts: Collection[Fact]) -> list[tuple[str, int]]:
    return sorted(Counter(predicate for predicate, _ in facts).items()) if facts else []
