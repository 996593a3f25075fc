"""Count how many of a dataset's items a graph describes, and their features."""

from typing import Any, get_args

from shillbench.core.arrays import Ids
from shillbench.graph.extract import Extraction
from shillbench.graph.neighbourhood import Neighbourhood, skipped_lines
from shillbench.graph.settings import FeatureRules, Kind


def coverage(graph: Neighbourhood, items: Ids, rules: FeatureRules) -> dict[str, Any]:
    """The counts of items and of each feature set, as plain data."""
    extraction, catalogue = Extraction(graph, items, rules), set(items.tolist())
    return {
        "items": len(catalogue),
        "linked": len(catalogue.intersection(graph.items.tolist())),
        "described": len(catalogue.intersection(graph.described().tolist())),
        "redirected": len(catalogue.intersection(graph.notes.get("redirected", []))),
        "unreadable_lines": graph.notes.get("unreadable_lines", 0),
        "unreadable_examples": graph.notes.get("unreadable_examples", []),
        "features": [row for kind in get_args(Kind) for row in _both_hops(extraction, kind)],
        "predicates": [
            {"predicate": name, "feature_type": kind, "uses": uses}
            for name, kind, uses in extraction.most_used()
        ],
    }


def coverage_lines(counts: dict[str, Any]) -> list[str]:
    """The result of `coverage` in sentences."""
    lines = [
        "Of {items:,} items, {linked:,} are linked and {described:,} described "
        "({redirected:,} through a redirect).".format(**counts)
    ]
    for row in counts["features"]:
        if row["hop"] == 1:
            text = "{feature_type}: {items_covered:,} items, {features_kept:,} of "
            lines.append((text + "{features_found:,} features kept").format(**row))
        else:
            lines[-1] += f"; the second hop adds {row['added_by_second_hop']:,}."
    return lines + skipped_lines(counts)


def _both_hops(extraction: Extraction, kind: Kind) -> list[dict[str, Any]]:
    sets = {hop: extraction.features(kind, hop) for hop in (1, 2)}
    return [
        {
            "feature_type": kind,
            "hop": hop,
            "features_found": features.found,
            "features_kept": features.kept,
            "items_covered": int(features.covered.sum()),
            "mean_per_item": float(features.count.sum() / max(features.covered.sum(), 1)),
            "added_by_second_hop": features.kept - sets[1].kept,
        }
        for hop, features in sets.items()
    ]
