"""The items' features of one type, and how related they make two items."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, Rows
from shillbench.core.errors import InputError
from shillbench.graph.edges import Edges
from shillbench.graph.relatedness.base import Measure
from shillbench.graph.relatedness.cosine import Cosine

SKIPPED_EDGES = (
    "A measure along paths needs the second hop of every object, however rare. "
    "Remove the dataset's `second_hop_from`, or sweep hop 1 alone."
)


@dataclass(frozen=True, eq=False)
class Features:
    """Binary vectors, one for each item of a dataset, in its order.

    A feature is a path of one or two edges from the item in the graph. A path of two belongs to
    exactly the items that have its first edge, a (predicate, object) pair. So `rows` has a column
    for each such pair, whose value counts the pair and the paths that extend it: 1 at hop 1.
    """

    rows: Rows
    found: int
    """How many distinct features there were before the filter."""
    kept: int
    hop: int = 1
    graph: Edges | None = None
    """None if `second_hop_from` skipped some of the edges. Measures read `edges`."""
    measure: Measure = field(default_factory=Cosine)

    def under(self, measure: Measure) -> Self:
        """The same features, whose `relatedness` is that of another measure."""
        return replace(self, measure=measure)

    @property
    def edges(self) -> Edges:
        """The edges of the type within `hop` of the items, unfiltered."""
        if self.graph is None:
            raise InputError(SKIPPED_EDGES)
        return self.graph

    @cached_property
    def width(self) -> int:
        """The number of columns of `rows`."""
        return int(self.rows.column.max(initial=-1)) + 1

    @cached_property
    def covered(self) -> Flags:
        """Whether each item has any feature, or any edge if the measure reads those."""
        if self.measure.needs_edges:
            return (self.count > 0) | (self.edges.degree[self.edges.node_of_item] > 0)
        return self.count > 0

    @cached_property
    def count(self) -> Floats:
        """How many features each item has."""
        rows = self.rows
        return np.bincount(rows.row(), rows.value, len(rows.start) - 1).astype(np.float64)

    @cached_property
    def by_feature(self) -> Rows:
        """The transpose of `rows`."""
        return self.rows.transposed(self.width)

    def relatedness(self, targets: Index) -> Floats:
        """Each item's mean relatedness to the targets, by `measure`."""
        total = np.zeros(len(self.count))
        for target in sorted(np.asarray(targets).tolist()):
            own = np.asarray(self.measure.relate(self, target))
            if (
                own.shape != total.shape
                or own.dtype.kind not in "biuf"
                or not np.isfinite(own).all()
            ):
                raise InputError(
                    f"{type(self.measure).__name__}: `relate` must return a finite number for each "
                    f"of the {len(total):,} items, also for those with no feature."
                )
            total += own
        return total / len(targets)

    def arrays(self) -> dict[str, Any]:
        """The vectors and the edges, by their names in a file."""
        if self.graph is None:
            return self.rows._asdict()
        edges = {"node_of_item": self.graph.node_of_item, "triples": self.graph.triples}
        return self.rows._asdict() | edges

    def save(self, path: Path) -> None:
        """Without the measure: feature types of one kind share the file."""
        np.savez(path, **self.arrays(), found=self.found, kept=self.kept, hop=self.hop)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        with np.load(path) as file:
            rows = Rows(*(file[name] for name in Rows._fields))
            graph = Edges(file["node_of_item"], file["triples"]) if "triples" in file else None
            return cls(rows, int(file["found"]), int(file["kept"]), int(file["hop"]), graph)
