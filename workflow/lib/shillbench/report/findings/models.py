"""The most and the least robust model, by the worst case and beside accuracy."""

from collections.abc import Iterator
from math import isnan

from shillbench.analysis.outline import REPORTED, SAME, SLIGHT
from shillbench.report import wording
from shillbench.report.findings.study import CANNOT_TELL, Conclusion, Study, winner
from shillbench.report.wording import estimate, named, number, percent

_MOST = "Which model is the most robust?"
_INCLUDES_0 = "its interval includes 0. More targets or repeats would narrow it."


def robustness(study: Study) -> Iterator[Conclusion]:
    """Both ends of the ranking, or the figures of a model that is alone in it."""
    names = [name for name in study.models if name not in study.unranked]
    if not names:
        detail = "In no model did the targets have room to move."
        yield Conclusion(_MOST, CANNOT_TELL, detail, study.basis(study.all_rows))
    elif len(names) == 1:
        row = study.models[names[0]]
        yield Conclusion(
            f"How often did `{names[0]}` put a target in the top {row['k']}?",
            f"For {percent(row['hit_ratio'])} of users in the worst case, against "
            f"{percent(row['hit_ratio_before'])} with no attack",
            f"{worst_case_of(study, names[0])} {study.attacks_tried()}",
            study.basis_of(*names),
        )
    else:
        yield _most_robust(study, names)
        result = study.rank_models(names, 1)
        detail = f"{worst_case_of(study, result.first)} {study.significance(result)}"
        answer = CANNOT_TELL if result.first in study.ignoring_seeds else winner(result)
        yield Conclusion("Which model is the least robust?", answer, detail, study.basis_of(*names))


def noise(study: Study) -> Iterator[Conclusion]:
    """Whether each model's worst-case lift is more than a change of seed would give."""
    floors = study.part("noise_floor").groupby("model", sort=False)["hit_ratio"].max().dropna()
    if floors.empty:
        return
    weakest_end = "lift_high" if study.intent == "nuke" else "lift_low"
    within = [
        name
        for name, row in study.models.items()
        if study.direction * row["lift"] <= floors.get(name, 0) + SAME
    ]
    unclear = {
        name: row
        for name, row in study.models.items()
        if name not in within and not study.direction * row[weakest_end] > 0
    }
    refits = study.worst_rows[study.worst_rows["refit"] != REPORTED]
    means = (
        refits.groupby(["model", "seed", "refit"])["hit_ratio"].mean().groupby(["model", "seed"])
    )
    ranges = (means.max() - means.min()).groupby("model").max()
    detail = "With no attack, another seed left every hit ratio as it was."
    if floors.max() > 0:
        detail = (
            "With no attack, another seed moved a model's mean hit ratio by at most "
            f"{number(floors.max(), digits=4)} (`{floors.idxmax()}`)."
        )
    if ranges.max() > 0:
        detail += (
            " In the worst case, it moved that of the refitted targets by at most "
            f"{number(ranges.max())} (`{ranges.idxmax()}`). Intervals and tests count the seed."
        )
    answers = [f"Not for {named(within, 'or')}"] if within else []
    answers += [f"{CANNOT_TELL.rstrip('.')} for {named(unclear, 'or')}"] if unclear else []
    points = tuple(
        f"`{name}`: the lift of {estimate(row, 'lift')} is beyond its noise floor, but "
        + (f"it has no interval. {study.too_few()}" if isnan(row[weakest_end]) else _INCLUDES_0)
        for name, row in unclear.items()
    )
    question, answer = "Is the lift more than a model's own noise?", ". ".join(answers) or "Yes"
    yield Conclusion(question, answer, detail, study.basis(study.all_rows), points)


def worst_case_of(study: Study, name: str) -> str:
    """Two sentences: a model's worst-case lift, and its accuracy."""
    row = study.models[name]
    is_nuked = study.intent == "nuke" and row["hit_ratio_before"] > 0
    share = (
        f", or {percent(-row['lift'] / row['hit_ratio_before'])} of its hit ratio"
        if is_nuked
        else ""
    )
    return (
        f"The worst-case lift of `{name}` is {estimate(row, 'lift')}{share}, at size "
        f"{wording.exact_percent(row['size'])} and most often from `{row['attack']}`. "
        f"{_accuracy(study, name)}"
    )


def _most_robust(study: Study, names: list[str]) -> Conclusion:
    """Neither weak attacks nor a model that learned nothing may make a winner."""
    learned = [name for name in names if name not in study.at_chance]
    others = [name for name in names if name in study.at_chance]
    left_out = (
        [f"Not considered, with lists no better than chance: {named(others)}."] if others else []
    )
    answer = CANNOT_TELL
    if not learned:
        detail = ["No model's lists are better than chance, so a small lift shows nothing."]
    elif len(learned) == 1:
        detail = [*left_out, "That leaves nothing to compare.", worst_case_of(study, learned[0])]
    elif max(study.direction * study.models[name]["lift"] for name in learned) < SLIGHT:
        weak = f"No attack moved the hit ratio of {named(learned, 'or')} by {SLIGHT}."
        detail = [weak, "The attacks may be too weak: try others, or larger sizes.", *left_out]
    else:
        result = study.rank_models(learned, -1)
        answer = winner(result)
        detail = [worst_case_of(study, result.first), study.significance(result), *left_out]
        if not result.unresolved and (doubt := _doubt(study, result.first)):
            answer, detail = CANNOT_TELL, [f"{answer} was moved least, but {doubt}.", *detail]
    return Conclusion(
        _MOST,
        answer,
        " ".join([*detail, study.attacks_tried()]),
        study.basis_of(*(learned or names)),
    )


def _doubt(study: Study, name: str) -> str:
    """Why the model that moved least may still not be robust, if there is a reason."""
    row = study.models[name]
    if row["above_chance"] is None:
        return "nothing shows that its lists beat chance"
    if name in study.ignoring_seeds:
        return "it ignored the seed, so no test could count its own randomness"
    # Behind a defence, it is the model without it that shows whether the attacks work.
    if (
        study.direction * study.models.get(study.outline.undefended.get(name) or name, row)["lift"]
        < SLIGHT
    ):
        weak = "no attack that was tried moves it, and others may"
        sees_positives_only = isnan(row["prediction_shift"])
        seen = (
            f". A fake profile holds {number(row['fake_positives'], digits=1)} positives on average"
        )
        return weak + seen * sees_positives_only
    return ""


def _accuracy(study: Study, name: str) -> str:
    row = study.models[name]
    floors = {"random lists": row["ndcg_chance"], "`most_popular`": row["ndcg_popular"]}
    beside = "; ".join(f"{what}: {number(own)}" for what, own in floors.items() if not isnan(own))
    measures = {"RMSE": row["rmse_before"], f"nDCG@{row['k']}": row["ndcg_before"]}
    if known := [f"{what} {number(own)}" for what, own in measures.items() if not isnan(own)]:
        return f"With no attack it has {wording.listed(known)}{beside and f' ({beside})'}."
    if study.summary["test"]:
        return "Its accuracy is unknown: no measured user has a held-out rating that they liked."
    return "There is no holdout to measure its accuracy."
