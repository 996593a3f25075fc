"""What a reader must know before trusting a study's figures."""

from collections.abc import Iterator

from shillbench.analysis.outline import PROFILE_SET, REPORTED, SAME
from shillbench.report.findings.limits import limit_notes
from shillbench.report.findings.study import Study
from shillbench.report.wording import counted, named, number, percent


def notes(study: Study) -> list[str]:
    """The notes that apply."""
    sources = (_data, _design, _accuracy, _models, limit_notes, _pools)
    return [note for source in sources for note in source(study)]


def _data(study: Study) -> Iterator[str]:
    summary = study.summary
    if summary["synthetic"]:
        yield "This dataset is synthetic. Its figures say nothing about any real recommender."
    if summary["audience"] < summary["users"]:
        yield (
            f"Effects and accuracy were measured on a seeded sample of {summary['audience']:,} of "
            f"the {summary['users']:,} users (`sample_users`)."
        )
    for dataset, detector, why in study.outline.detectors_left_out:
        if dataset == study.dataset:
            yield f"The detector `{detector}` was left out: it {why}."


def _design(study: Study) -> Iterator[str]:
    rows, design = study.part("per_target"), study.design
    repeats = [name for name, first in study.outline.repeat_of.items() if first == study.dataset]
    if len(repeats) > 1:
        yield f"{named(repeats)} are repeats of one dataset, and are pooled."
    if design.together:
        yield (
            "All targets were in every profile, so they compete for the same places, and "
            "intervals and tests come from the repeats alone."
        )
    if rows[design.unit].nunique() < design.fewest:
        unit = "repeats" if design.together else "targets"
        yield f"There are no intervals or tests, which need at least {design.fewest} {unit}."
    elif rows["seed"].nunique() == 1:
        uncounted = ["other splits"] * bool(study.summary["test"])
        if (study.part("with_refits")["refit"] == REPORTED).all():
            uncounted.append("other training seeds (`noise_refits` is 0)")
        if uncounted:
            yield (
                f"With one repeat, intervals and tests say nothing of {' or '.join(uncounted)}. "
                "To count them, set `repeats` to 5."
            )
    if (rows["size"] == 0).all():
        yield "Every attack had size 0, so nothing moved."
    if unmeasured := rows.loc[rows["users"] == 0, "target"].nunique():
        yield f"Left out of the means: {counted(unmeasured, 'target')} that every user had rated."


def _accuracy(study: Study) -> Iterator[str]:
    models, label = study.models, f"nDCG@{study.outline.k}"
    for name in study.at_chance:
        yield (
            f"The lists of `{name}` are no better than chance ({label} "
            f"{number(models[name]['ndcg_before'])}, against {number(models[name]['ndcg_chance'])} "
            f"for random lists, and up to {number(models[name]['ndcg_chance_high'])} by luck). "
            "A model that learned nothing is hard to move, so it is never named the most robust."
        )
    if below := [n for n, row in models.items() if row["ndcg_before"] < row["ndcg_popular"] - SAME]:
        yield (
            f"Giving everyone the most liked items (`most_popular`) has an {label} of "
            f"{number(models[below[0]]['ndcg_popular'])}: more than {named(below)}."
        )


def _models(study: Study) -> Iterator[str]:
    how, move = ("hardly", "fall") if study.intent == "nuke" else ("nearly always", "rise")
    for name in study.unranked:
        yield (
            f"`{name}` {how} recommended these targets to begin with (to "
            f"{percent(study.models[name]['hit_ratio_before'])} of users), so a small {move} does "
            "not show that it is robust. It is not ranked; read its prediction shift instead."
        )
    for name in study.ignoring_seeds:
        yield (
            f"Other seeds changed nothing in `{name}`. If it draws nothing, set `seeded = False`. "
            "If it does, have it use the seed that it is given: tests cannot count any other."
        )
    for name in study.models:
        if name in study.outline.no_fold_in:
            yield (
                f"`{name}` cannot fold a flagged user's own ratings back in, so flagged genuine "
                "users get its cold-user scores."
            )
        if study.outline.undefended.get(name, name) is None:
            yield f"To see what the defence of `{name}` removes, sweep the same model without it."


def _pools(study: Study) -> Iterator[str]:
    rows = study.all_rows.drop_duplicates([*PROFILE_SET, "seed", "target"])
    for column, what in (
        ("short_pool", "the pool held fewer items than the fillers asked for, and was used whole"),
        ("no_features", "the target had no feature of the type, so its pool says nothing of it"),
    ):
        if count := int(rows[column].sum()):
            yield f"In {count:,} of {counted(len(rows), 'pair')} of attack and target, {what}."
