"""What the defences stopped, what they cost, and which profiles the detectors missed."""

from collections.abc import Iterator
from math import isnan

from shillbench.analysis.comparisons import pair_up, questions, verdicts
from shillbench.analysis.contest import contest
from shillbench.analysis.outline import SLIGHT
from shillbench.analysis.statistics import holm
from shillbench.report import wording
from shillbench.report.findings.study import CANNOT_TELL, Finding, Study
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
_REVERSED = " They do stand out, but as the users that it suspects least."


def defended_models(study: Study) -> Iterator[Finding]:
    """Each defended model against its twin."""
    for name, twin in study.outline.twins.items():
        if name not in study.models or not twin:
            continue
        own, bare = study.models[name], study.models[twin]
        rows = study.rows[study.rows["model"].isin([name, twin])]
        result = contest(rows.assign(held=-rows["gain"]), "model", "held", study.design)
        if bare["lift"] * study.direction < SLIGHT:
            answer = "There was next to no lift to remove."
        elif result.rivals.get(result.runner_up) == "identical":
            answer = "None of the lift"
        elif result.rivals or name in study.unranked:
            answer = CANNOT_TELL
        elif result.leader == twin:
            answer = "Nothing: the attacks gained more."
        else:
            answer = f"{percent(1 - own['lift'] / bare['lift'])} of the lift"
        yield Finding(f"What did the defence of `{name}` remove?", answer, _balance(own, bare))


def detection(study: Study) -> Iterator[Finding]:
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
    yield Finding(
        "Are semantic profiles harder to detect?",
        answer,
        "Each detector's mean AUC on semantic profiles, against that on classic ones:",
        tuple(
            f"`{test['detector']}`: {number(test['value'])} against {number(test['against'])}, "
            f"{_DETECTED[test['verdict']]}.{_REVERSED * (test['value'] < _BACKWARDS)}"
            for test in tests.to_dict("records")
        ),
    )


def _balance(own: Row, bare: Row) -> str:
    """A defended model's gains and costs. The shift still speaks where lifts hit their bound."""

    def beside(name: str) -> str:
        return f"{number(own[name], True)}, against {number(bare[name], True)}"

    shift = f", and the prediction shift {beside('prediction_shift')}"
    costs = [
        f"{label} changed by {number(own[column] - bare[column], True, 4)}"
        for label, column in (("RMSE", "rmse_before"), (f"nDCG@{own['k']}", "ndcg_before"))
        if not isnan(own[column])
    ]
    return (
        f"The mean lift was {beside('lift')} for `{bare['model']}`"
        f"{'' if isnan(own['prediction_shift']) else shift}. "
        f"It flagged {percent(own['fakes_flagged'])} of the fake users, and "
        f"{percent(own['genuine_flagged_before'])} of genuine users on clean data and "
        f"{percent(own['genuine_flagged'])} under attack."
        + (f" On clean data, {wording.listed(costs)}." if costs else "")
    )
