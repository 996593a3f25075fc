"""findings.json: each study's findings and notes."""

from dataclasses import replace
from typing import Any

from shillbench.analysis import gather
from shillbench.analysis.outline import Outline, Tables
from shillbench.report.findings import defences, detectors, limits, models, semantics, strength
from shillbench.report.findings.notes import notes
from shillbench.report.findings.study import Study

_TOPICS = {
    models.robustness: "main",
    strength.attacks: "main",
    strength.accounts: "main",
    limits.guarantees: "defences",
    semantics.paired_questions: "graph",
    semantics.feature_types: "graph",
    defences.defended_models: "defences",
    detectors.detection: "defences",
    models.noise: "noise",
}


def compose(outline: Outline, tables: Tables) -> list[dict[str, Any]]:
    """One entry for each dataset, with its repeats, and intent, at the outline's k.

    Its `other_k` holds the `k`, `findings` and `notes` of each other length of list.
    """
    entries = []
    tables = tables | {
        "with_refits": gather.with_refits(tables["per_target"], tables["seed_refits"])
    }
    lengths = dict.fromkeys([outline.k, *tables["robustness"]["k"].tolist()])
    for row in tables["robustness"].drop_duplicates(["dataset", "intent"]).to_dict("records"):
        at_each_k = [
            _found(Study(row["dataset"], row["intent"], replace(outline, k=k), tables))
            for k in lengths
        ]
        _add_other_answers(at_each_k)
        entries.append(
            {name: row[name] for name in ("dataset", "intent", "synthetic", "targets", "repeats")}
            | at_each_k[0]
            | {"other_k": at_each_k[1:]}
        )
    return entries


def _found(study: Study) -> dict[str, Any]:
    findings = [
        one._asdict() | {"topic": topic}
        for source, topic in _TOPICS.items()
        if len(study.all_rows)
        for one in source(study)
    ]
    return {"k": study.outline.k, "findings": findings, "notes": notes(study)}


def _add_other_answers(at_each_k: list[dict[str, Any]]) -> None:
    """Say beside each answer where another length of list gives another."""
    found = [(own["k"], one) for own in at_each_k for one in own["findings"]]
    for _, one in found:
        one["points"] += tuple(
            f"In the top {k} the answer differs: {other['answer'].rstrip('.')}."
            for k, other in found
            if other["question"] == one["question"] and other["answer"] != one["answer"]
        )
