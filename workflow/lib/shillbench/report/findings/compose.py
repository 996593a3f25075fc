"""findings.json: each study's findings and notes."""

from typing import Any

from shillbench.analysis import gather
from shillbench.analysis.outline import Outline, Tables
from shillbench.report.findings import defences, limits, models, semantics, strength
from shillbench.report.findings.notes import notes
from shillbench.report.findings.study import Study

_SOURCES = (
    models.robustness,
    strength.attacks,
    strength.accounts,
    limits.guarantees,
    semantics.paired_questions,
    semantics.feature_types,
    defences.defended_models,
    defences.detection,
    models.noise,
)


def compose(outline: Outline, tables: Tables) -> list[dict[str, Any]]:
    """One entry for each dataset, with its repeats, and intent."""
    entries = []
    tables = tables | {
        "with_refits": gather.with_refits(tables["per_target"], tables["seed_refits"])
    }
    for row in tables["robustness"].drop_duplicates(["dataset", "intent"]).to_dict("records"):
        study = Study(row["dataset"], row["intent"], outline, tables)
        found = [one for source in _SOURCES if len(study.all_rows) for one in source(study)]
        entries.append(
            {name: row[name] for name in ("dataset", "intent", "synthetic", "targets", "repeats")}
            | {"k": outline.k, "findings": [one._asdict() for one in found], "notes": notes(study)}
        )
    return entries
