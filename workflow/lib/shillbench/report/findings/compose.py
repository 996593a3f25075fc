"""findings.json: each study's findings and notes."""

from typing import Any

from shillbench.analysis import gather
from shillbench.analysis.outline import Outline, Tables
from shillbench.report.findings import defences, semantics, strength
from shillbench.report.findings.notes import notes
from shillbench.report.findings.study import Study

_SOURCES = (
    strength.models,
    strength.attacks,
    strength.accounts,
    semantics.paired_questions,
    semantics.feature_types,
    defences.defended_models,
    defences.detection,
    strength.noise,
)


def compose(outline: Outline, tables: Tables) -> list[dict[str, Any]]:
    """One entry for each dataset, with its repeats, and intent."""
    entries, tables = [], tables | {"detection_per_target": gather.detections(outline)}
    for row in tables["robustness"].drop_duplicates(["dataset", "intent"]).to_dict("records"):
        study = Study(row["dataset"], row["intent"], outline, tables)
        found = [one for source in _SOURCES if len(study.rows) for one in source(study)]
        entries.append(
            {name: row[name] for name in ("dataset", "intent", "synthetic", "targets", "repeats")}
            | {"k": outline.k, "findings": [one._asdict() for one in found], "notes": notes(study)}
        )
    return entries
