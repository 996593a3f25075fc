"""The files that a sweep's jobs would leave, with invented figures whose truth a test sets."""

from pathlib import Path

import numpy as np

from shillbench.analysis.features import feature_table
from shillbench.analysis.tables import tabulate
from shillbench.config.outline import outline as outline_of
from shillbench.config.plan import Plan
from shillbench.core.randomness import stream
from shillbench.core.storage import write_json, write_parquet
from shillbench.core.tsv import write_table
from shillbench.data.targets import refitted_targets
from shillbench.evaluation.seeds import FIGURES
from shillbench.pipeline.wiring import JobSettings
from shillbench.report.audit import audit
from shillbench.report.content import Content
from shillbench.report.findings.compose import compose

BEFORE = 0.02
GUARDED = {"use": "mf", "defence": "rdma"}
GENUINE_USERS = 1000
ONE_CELL = {"feature_types": ["none"], "attacks": ["random"], "sizes": [0.01], "models": ["mf"]}
HOSTILE = "</script></pre><img src=x onerror=console.error(1)>{{ 1 }}"
AUDIT = {
    "dataset": "shop",
    "title": "The fake accounts that put an item in the top 10 of 10% of the users.",
    "header": ["model", "nDCG@10", f"item {HOSTILE}"],
    "rows": [["mf", "0.088", "4 (love_hate)"], ["=1+1", "0.095", "more than 94"]],
    "notes": ["A better attack than `love_hate` may need fewer."],
    "rings": "In the data today, guard found no ring.",
    "advice": ["`defence: cap` would give a guarantee."],
}


def invent(
    folder,
    lift=lambda cell: 0.2,
    noise=0.02,
    ids_of=None,
    sweep=(),
    account=(),
    own=None,
    seed_effect=lambda cell: 0,
    **config,
):
    """Write a sweep under `folder`. `lift` gives a cell's mean, `ids_of` a dataset's targets.

    `own` gives figures that take the place of a cell's usual ones, and `seed_effect` what each
    further training seed adds to its figures.
    """
    small = {"models": ["user_knn", "mf"], "feature_types": ["none", "categorical"]}
    config["targets"] = {"count": 10} | config.get("targets", {})
    plan = Plan.of({"results": str(folder), "sweep": small | dict(sweep), **config})
    ids_of = ids_of or (lambda dataset: [f"i{n}" for n in range(plan.config.targets.count)])
    for cell in plan.cells:
        ids, names = ids_of(cell.dataset), cell._asdict()
        draws = stream(0, *cell).normal(0, noise, len(ids))
        draws -= draws.mean()
        is_clicks = plan.datasets[cell.dataset].settings.clicks
        files = {
            "outcome": _outcome(plan, cell, ids, lift(cell) + draws),
            "times": {"refit_seconds": 0.5},
            "pools": {id: {"short_pool": id == "i0", "no_features": False} for id in ids},
            "detection": _detection(plan, ids, (0.7 if cell.hop != "0" else 0.9) + draws),
            "clean": _clean(plan, cell, ids),
            "clean_times": {"fit_seconds": 0.25},
            "account": _ACCOUNT | (_CLICKS if is_clicks else {}) | dict(account),
        }
        for name, value in (own(cell) if own else {}).items():
            files["detection" if name in ("auc", "recall") else "outcome"][name][:] = value
        files["seed_refits"] = _seed_refits(plan, files["outcome"], seed_effect(cell))
        for kind, content in files.items():
            path = Path(getattr(plan.layout, kind).format(**names))
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                (write_json if path.suffix == ".json" else write_parquet)(path, content)
    return plan


def finish(plan):
    """Do what the jobs up to the report would, and return the report's content."""
    outline, final = outline_of(plan), plan.layout
    tables = tabulate(outline)
    for name, table in tables.items():
        write_table(table, final.tsv[f"{name}_tsv"], final.parquet[f"{name}_parquet"])
    write_json(Path(final.findings), compose(outline, tables))
    write_json(Path(final.audit), audit(outline, tables))
    provenance = {"config": plan.resolved(), "versions": {"numpy": "2"}, "inputs": {}}
    write_json(Path(plan.layout.provenance), provenance)
    for path in plan.each(final.features_parquet):
        feature_table([]).to_parquet(path)
    settings = JobSettings(plan).report(None)
    return Content.read(settings["sources"] | {"coverage": {}}, settings["repeat_of"])


_CLICKS = {"feedback": "clicks", "explicit": False, "levels": [1], "level_counts": [20000]}
_ACCOUNT = {
    "users": GENUINE_USERS,
    "items": 500,
    "ratings": 20000,
    "train": 16000,
    "test": 4000,
    "levels": [1, 2, 3, 4, 5],
    "explicit": True,
    "synthetic": True,
    "audience": GENUINE_USERS,
    "terms": None,
    "files": [],
    "rows_read": 20000,
    **dict.fromkeys(["rows_incomplete", "rows_merged", "rows_also_in_test"], 0),
    **dict.fromkeys(["rows_unrated", "rows_other_events", "rows_not_positive"], 0),
    "feedback": "ratings",
    "positives": 9600,
    "level_counts": [4000] * 5,
    "events": {},
    "period": None,
    "time_fault": "",
    "filtered_by": {},
    "targets": {"push": 10, "nuke": 10},
}


def _per_k(plan, ids, columns):
    top_k = plan.config.top_k
    return {
        "target": np.repeat(ids, len(top_k)),
        "k": np.tile(top_k, len(ids)),
        **{n: np.repeat(np.broadcast_to(v, len(ids)), len(top_k)) for n, v in columns.items()},
    }


def _outcome(plan, cell, ids, lift):
    intent = plan.attacks[cell.attack]["settings"]["intent"]
    defended = bool(plan.models[cell.model]["defence"])
    before = (0.8 if lift.mean() < -0.01 else 0.002) if intent == "nuke" else BEFORE
    rmse = 0.9 + 0.01 * defended if plan.config.holdout else np.nan
    classes = [own["use"].rpartition(":")[2] for own in plan.models[cell.model]["defence"]]
    flagged, capped = 0.02 if set(classes) - {"Cap"} else np.nan, "Cap" in classes
    columns = {
        "fake_users": round(float(cell.size) * GENUINE_USERS),
        "hit_ratio_before": before,
        "hit_ratio": before + lift,
        "lift": lift,
        "hit_ratio_published_before": before,
        "hit_ratio_published": before + 1.5 * lift,
        "prediction_shift": np.nan if cell.model == "als" else 3 * lift,
        **{"rmse_before": rmse, "rmse": rmse + lift / 10, "mae_before": rmse, "mae": rmse},
        **{"ndcg_before": 1 - rmse, "recall_before": 1 - rmse},
        **{"genuine_flagged_before": flagged / 2, "genuine_flagged": flagged},
        "fakes_flagged": 45 * flagged,
        **{"target_rank_before": 250.0, "target_rank": 250 - 200 * lift},
        **{"target_ndcg_before": before / 2, "target_ndcg": (before + lift) / 2},
        **{"ndcg": 0.99 - rmse, "ndcg_chance": 0.01 + 0 * rmse, "ndcg_se": 0.002 + 0 * rmse},
        **{"ndcg_chance_high": 0.03 + 0 * rmse, "ndcg_popular": 0.05 + 0 * rmse},
        **{"coverage_before": 0.4, "coverage": 0.3, "fake_positives": 7.5},
        "intent": intent,
        "band": np.resize(["head", "tail"], len(ids)),
        "target_ratings": 12,
        "users": GENUINE_USERS - 12,
        **{"hit_ratio_bound": 0.5 if capped else np.nan, "target_positives": 8},
        **{"tail_exposure_before": 0.1 if capped else 0.3, "filled_before": 1.0},
        "new_exposure_before": 0.0 if capped else 0.05,
    }
    if capped:
        columns |= {n: np.nan for n in columns if n.startswith(("target_rank", "hit_ratio_pub"))}
    return _per_k(plan, ids, columns)


def _seed_refits(plan, outcome, effect):
    config = plan.config
    count = config.noise_refits and not config.targets.together and config.noise_refits + 1
    rows = refitted_targets(len(set(outcome["target"]))) * len(config.top_k)
    refit = np.repeat(np.arange(count), rows)
    table = {name: np.tile(outcome[name][:rows], count) for name in ("target", "k", *FIGURES)}
    return {"refit": refit, **table, **{name: table[name] + effect * refit for name in FIGURES}}


def _clean(plan, cell, ids):
    refits = np.arange(1 + plan.config.noise_refits)
    table = {name: np.tile(column, len(refits)) for name, column in _per_k(plan, ids, {}).items()}
    refit = np.repeat(refits, len(table["k"]) // len(refits))
    moved = BEFORE + refit * (0.001 if cell.model == "mf" else 0.0)
    figures = ["hit_ratio", "hit_ratio_published", "prediction", "rmse", "mae", "ndcg", "recall"]
    return {"refit": refit, **table, **dict.fromkeys(figures, moved)}


def _detection(plan, ids, auc):
    names = list(plan.detectors)
    figures = ["auc", "average_precision", "recall", "false_positive_rate", "precision", "f1"]
    return {
        "detector": np.repeat(np.array(names, np.str_), len(ids)),
        "target": np.tile(ids, len(names)),
        **dict.fromkeys(figures, np.tile(auc, len(names))),
    }
