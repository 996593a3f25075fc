"""What the defences removed, and what they cost."""

from collections.abc import Iterator
from math import isnan

from shillbench.analysis.outline import SAME, SLIGHT
from shillbench.report import wording
from shillbench.report.findings.study import CANNOT_TELL, Conclusion, Study
from shillbench.report.wording import Row, estimate, number, percent

_SHARES = {
    "coverage_before": "coverage",
    "tail_exposure_before": "the tail's share of the lists",
    "new_exposure_before": "that of new items, which have no positive,",
}


def defended_models(study: Study) -> Iterator[Conclusion]:
    """Each defended model's worst case against that of the same model with no defence."""
    for name, undefended in study.outline.undefended.items():
        if name not in study.models or not undefended:
            continue
        defended, base = study.models[name], study.models[undefended]
        result = study.rank_models([name, undefended], -1)
        caveat = ""
        if base["lift"] * study.direction < SLIGHT:
            answer = "The attacks tried gave next to no lift to remove."
        elif result.unresolved.get(result.second) == "identical":
            answer = "None of the lift"
        elif result.unresolved or name in study.unranked:
            answer = CANNOT_TELL
        elif result.first == undefended:
            answer = "Nothing: the attacks moved the targets further."
        else:
            lift = base["lift"]
            if study.intent == "nuke" and name in study.outline.limits:
                # The limit left the targets less to lose, which is no protection.
                lift *= defended["hit_ratio_before"] / base["hit_ratio_before"]
                caveat = (
                    " Each fall counts as a share of the model's own hit ratio with no attack: "
                    f"{_clean_hit_ratios(defended, base)}."
                )
            raised = 0.0
            if study.intent == "push" and name in study.outline.limits:
                # What the limit gives the targets with no attack is not removed from a push.
                raised = max(defended["hit_ratio_before"] - base["hit_ratio_before"], 0)
            if raised > SAME:
                caveat = (
                    f" With no attack the limit raised the hit ratio by {number(raised)} "
                    f"({_clean_hit_ratios(defended, base)}), which counts as lift that is left."
                )
            left = (defended["lift"] + raised) / lift
            answer = f"{percent(max(1 - left, 0))} of the worst-case lift"
            strongest = raised + defended["lift_low" if study.intent == "nuke" else "lift_high"]
            answer += f" (by its interval, as little as {percent(max(1 - strongest / lift, 0))})"
            caveat += f" {wording.OVER_ALL_THE_LIFT}" * bool(left < 0)
            if name in study.at_chance:
                answer += ", but its lists are no better than chance"
        yield Conclusion(
            f"What did the defence of `{name}` remove?",
            answer,
            f"{study.attacks_tried()} An attack made for this defence may do better.{caveat} "
            f"{_gains_and_costs(defended, base)}",
            study.basis_of(name, undefended),
            model=name,
        )


def _clean_hit_ratios(defended: Row, base: Row) -> str:
    own, other = (number(row["hit_ratio_before"]) for row in (defended, base))
    return f"{own}, against {other} for `{base['model']}`"


def _gains_and_costs(defended: Row, base: Row) -> str:
    """A defended model's gains and costs. The shift is informative where lifts saturate."""
    shifts = [number(row["prediction_shift"], signed=True) for row in (defended, base)]
    shift = " The prediction shift was {}, against {}.".format(*shifts)
    costs = [
        f"{label} went from {number(base[name], digits=4)} to {number(defended[name], digits=4)}"
        for label, name in (("RMSE", "rmse_before"), (f"nDCG@{defended['k']}", "ndcg_before"))
        if not isnan(defended[name])
    ]
    if not isnan(defended["hit_ratio_bound"]):
        costs += [
            f"{label} went from {percent(base[name])} to {percent(defended[name])}"
            for name, label in _SHARES.items()
        ]
    flagged = (
        f" It flagged {percent(defended['fakes_flagged'])} of the fake users in the worst case, "
        f"and {percent(defended['genuine_flagged_before'])} of genuine users on clean data and "
        f"{percent(defended['genuine_flagged'])} under attack."
    )
    return (
        f"The worst-case lift was {estimate(defended, 'lift')} at size "
        f"{wording.exact_percent(defended['size'])}, against {estimate(base, 'lift')} at "
        f"{wording.exact_percent(base['size'])} for `{base['model']}`."
        f"{'' if isnan(defended['prediction_shift']) else shift}"
        f"{'' if isnan(defended['genuine_flagged']) else flagged}"
        + (f" On clean data, {wording.listed(costs)}." if costs else "")
    )
