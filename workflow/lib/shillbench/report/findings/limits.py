"""What a limit on exposure guarantees, and what it does not."""

from collections.abc import Iterator

from shillbench.core.components import build
from shillbench.defences.base import ExposureLimit
from shillbench.defences.shared.limited import Quotas
from shillbench.evaluation.bound import fewest_accounts
from shillbench.report.findings.study import Conclusion, Study
from shillbench.report.wording import SCOPE_OF_BOUND, counted, exact_percent, named, percent

_FULL = 0.995
"""Lists with a smaller share of their places filled get a note."""


def guarantees(study: Study) -> Iterator[Conclusion]:
    """For each limited model, the fewest accounts that any push would need."""
    reach, rows = study.outline.reach, study.part("per_target").query("users > 0")
    for name in _limited(study) if study.intent == "push" else []:
        limit = build(study.outline.limits[name], ExposureLimit)
        quotas = Quotas(limit, study.summary["audience"], study.summary["users"])
        targets = rows[rows["model"] == name].drop_duplicates(["seed", "target"])
        fewest = fewest_accounts(targets, quotas, reach)
        each = [fewest_accounts(own, quotas, reach) for _, own in targets.groupby("target")]
        if fewest is None:
            answer = "No number of accounts could."
        elif fewest:
            answer = f"At least {counted(fewest, 'account')}, whatever the attack"
        else:
            answer = "The bound rules out no attack on the average target: some are popular."
        sizes = study.part("worst_case").sort_values("size")
        largest = sizes[sizes["model"] == name].to_dict("records")[-1]
        yield Conclusion(
            f"How few fake accounts could possibly put a target in the top {study.outline.k} of "
            f"`{name}` for {exact_percent(reach)} of users?",
            answer,
            f"That is for the average target. {_single_targets(each)} At the largest size, "
            f"{exact_percent(largest['size'])}, no profiles can reach more than "
            f"{percent(largest['hit_ratio_bound'])} of users on average, and the worst attack "
            f"tried reached {percent(largest['hit_ratio'])}. {SCOPE_OF_BOUND} It is loose for an "
            "item that is already popular, and it does not bound a nuke.",
            f"Rests on the bound, for the positives of {counted(len(each), 'target')}, and on no "
            "attack.",
            model=name,
        )


def limit_notes(study: Study) -> Iterator[str]:
    """What a reader of a limited model's figures must know."""
    if not (names := _limited(study)):
        return
    if study.intent == "nuke":
        yield f"The limit on exposure of {named(names)} does not bound a nuke."
    yield (
        f"The target's rank and the published hit ratio are left empty for {named(names)}: they "
        "come from scores, and would ignore the limit on exposure."
    )
    for name in names:
        if (filled := study.models[name]["filled_before"]) < _FULL:
            yield (
                f"The quotas of `{name}` fill only {percent(filled)} of the places in its lists, "
                "and short lists are hard to get into. Raise its `ratio`."
            )


def _limited(study: Study) -> list[str]:
    return [name for name in study.models if name in study.outline.limits]


def _single_targets(fewest: list[int | None]) -> str:
    found = sorted(own for own in fewest if own is not None)
    if not found:
        return "No single target could get there."
    text = f"The easiest needs {counted(found[0], 'account')} or more"
    if len(found) == len(fewest):
        text += f", and the hardest {found[-1]:,} or more"
    if popular := found.count(0):
        text += f": the quotas of {popular:,} of {counted(len(fewest), 'target')} allow it already"
    return f"{text}."
