"""Everything that the report shows, read from the files of a finished sweep."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import pandas as pd

from shillbench.core.storage import read_json
from shillbench.core.withheld import shareable
from shillbench.data.summary import summary_lines
from shillbench.graph.coverage import coverage_lines
from shillbench.report import defence_tables, grids, listings, wording
from shillbench.report.descriptions import Described, described
from shillbench.report.figure import Figure
from shillbench.report.figures import figures
from shillbench.report.printed import PrintedTable
from shillbench.report.view import View, views


class Part(NamedTuple):
    """A view with its figures and tables."""

    view: View
    figures: list[Figure]
    tables: list[PrintedTable]


@dataclass(frozen=True)
class Content:
    """No id of a genuine user is in any of this."""

    studies: list[dict[str, Any]]
    """As in findings.json."""
    parts: list[Part]
    data_tables: list[PrintedTable]
    summaries: dict[str, list[str]]
    """The lines on each dataset's rows and graph coverage, by its label."""
    left_out: dict[str, int]
    """How many cells were left out for each reason."""
    provenance: dict[str, Any]
    audits: list[dict[str, Any]]
    """As in audit.json."""
    terms: list[str]
    """The datasets' credits and terms of use."""

    @classmethod
    def read(cls, sources: dict[str, Any], repeat_of: dict[str, str]) -> Self:
        """`sources` holds the paths: one of each kind, or one for each table or dataset."""
        tables = {name: pd.read_parquet(path) for name, path in sources["tables"].items()}
        counts = {name: read_json(path) for name, path in sources["accounts"].items()}
        labels = {n: wording.dataset_label(own | {"dataset": n}) for n, own in counts.items()}
        lines = {labels[name]: summary_lines(own | {"terms": ""}) for name, own in counts.items()}
        for name, path in sources["coverage"].items():
            lines[labels[name]] += coverage_lines(read_json(path))
        features = pd.concat(
            pd.read_parquet(path).assign(dataset=labels[name])
            for name, path in sources["features"].items()
        )
        feedback = {name: own["feedback"] for name, own in counts.items()}
        return cls(
            read_json(sources["findings"]),
            [
                Part(view, figures(view), _tables(view))
                for view in views(tables, repeat_of, feedback)
            ],
            _filled([listings.datasets(counts), listings.features(features)]),
            lines,
            {str(why): len(cells) for why, cells in tables["left_out"].groupby("reason")},
            shareable(read_json(sources["provenance"])),
            read_json(sources["audit"]),
            list(dict.fromkeys(own["terms"] for own in counts.values() if own["terms"])),
        )

    @property
    def headline(self) -> list[Part]:
        """The parts at the k that the findings use."""
        return [part for part in self.parts if part.view.k == self.studies[0]["k"]]

    @property
    def described(self) -> Described:
        """A line on each thing that was tried."""
        cells = self.parts[0].view.tables["pooled"]
        return described(self.provenance["config"], cells)

    def study(self, view: View) -> dict[str, Any]:
        """The entry of `studies` for a view, with the findings and notes at its k."""
        key = (view.dataset, view.intent)
        study = next(own for own in self.studies if (own["dataset"], own["intent"]) == key)
        return study | next((own for own in study["other_k"] if own["k"] == view.k), {})


def _tables(view: View) -> list[PrintedTable]:
    effects = [listings.models(view), listings.lists(view), *grids.effect_grids(view)]
    effects += listings.comparisons(view)
    defences = [defence_tables.defences(view), defence_tables.exposure(view)]
    defences += [defence_tables.detection(view)]
    return _filled([*effects, *(replace(table, on_defences=True) for table in defences)])


def _filled(tables: list[PrintedTable]) -> list[PrintedTable]:
    return [table for table in tables if table.lines]
