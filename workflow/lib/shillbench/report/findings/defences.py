"""What the defences stopped, what they cost, and which profiles the detectors missed."""

from collections.abc import Iterator
from math import isnan

from shillbench.analysis.comparisons import pair_up, questions, verdicts
from shillbench.analysis.outline import SLIGHT
from shillbench.analysis.ranking import rank
from shillbench.analysis.statistics import holm
from shillbench.report import wording
from shillbench.report.findings.study import CANNOT_TELL, Conclusion, Study
from shillbench.report.wording import Row, number, percent

_DETECTED = {
    "lower": "harder to detect",
    "higher": "easier to detect",
    "identical": "identical",
    "unclear": "no clear difference",
    "too_few": "too few to test",
}
_BACKWARDS = 0.25
"""An AUC below this is nearer to a perfect ranking, reversed, than to a guess."""
_REVERSED = " It does separate them, but as the users that it suspects least."


def defended_models(study: Study) -> Iterator[Conclusion]:
    """Each defended model against the same model with no defence."""
    for name, undefended in study.outline.undefended.items():
        if name not in study.models or not undefended:
            continue
        defended, base = study.models[name], study.models[undefended]
        rows = study.rows[study.rows["model"].isin([name, undefended])]
        result = rank(rows.assign(robustness=-rows["gain"]), "model", "robustness", study.design)
        if base["lift"] * study.direction < SLIGHT:
            answer = "There was next to no lift to remove."
        elif result.unresolved.get(result.second) == "identical":
            answer = "None of the lift"
        elif result.unresolved or name in study.unranked:
            answer = CANNOT_TELL
        elif result.first == undefended:
            answer = "Nothing: the attacks gained more."
        else:
            answer = f"{percent(1 - defended['lift'] / base['lift'])} of the lift"
        yield Conclusion(
            f"What did the defence of `{name}` remove?", answer, _gains_and_costs(defended, base)
        )


def detection(study: Study) -> Iterator[Conclusion]:
    """Whether each detector finds semantic profiles harder to tell from genuine ones."""
    rows = study.part("detection_per_target")
    asked = questions(rows, study.outline.controls, {}).query("question == 'semantic'")
    tests = study.design.paired(pair_up(rows, asked, ["detector"], "auc"), ["detector"])
    if tests.empty:
        return
    tests["p_holm"] = holm(tests["p_value"].to_numpy())
    tests["verdict"] = verdicts(tests, tests["p_holm"])
    harder = tests.loc[tests["verdict"] == "lower", "detector"]
    if len(harder):
        answer = f"{'Yes,' if len(harder) == len(tests) else 'Only'} for {wording.named(harder)}"
    else:
        answer = "No" if tests["verdict"].isin(["higher", "identical"]).all() else CANNOT_TELL
    yield Conclusion(
        "Are semantic profiles harder to detect?",
        answer,
        "Each detector's mean AUC on semantic profiles, against that on classic ones:",
        tuple(
            f"`{test['detector']}`: {number(test['value'])} against {number(test['against'])}, "
            f"{_DETECTED[test['verdict']]}.{_REVERSED * (test['value'] < _BACKWARDS)}"
            for test in tests.to_dict("records")
        ),
    )


def _gains_and_costs(defended: Row, base: Row) -> str:
    """A defended model's gains and costs. The shift is informative where lifts saturate."""

    def beside(name: str) -> str:
        return f"{number(defended[name], True)}, against {number(base[name], True)}"

    shift = f", and the prediction shift {beside('prediction_shift')}"
    costs = [
        f"{label} changed by {number(defended[column] - base[column], True, 4)}"
        for label, column in (("RMSE", "rmse_before"), (f"nDCG@{defended['k']}", "ndcg_before"))
        if not isnan(defended[column])
    ]
    return (
        f"The mean lift was {beside('lift')} for `{base['model']}`"
        f"{'' if isnan(defended['prediction_shift']) else shift}. "
        f"It flagged {percent(defended['fakes_flagged'])} of the fake users, and "
        f"{percent(defended['genuine_flagged_before'])} of genuine users on clean data and "
        f"{percent(defended['genuine_flagged'])} under attack."
        + (f" On clean data, {wording.listed(costs)}." if costs else "")
    )
