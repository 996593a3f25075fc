"""Which profiles the detectors missed."""

from collections.abc import Iterator

import pandas as pd

from shillbench.report import wording
from shillbench.report.findings.study import CANNOT_TELL, Conclusion, Study
from shillbench.report.wording import counted, number, percent

_BACKWARDS = 0.25
"""An AUC below this is nearer to a perfect ranking, reversed, than to a guess."""
_REVERSED = " With an AUC near 0 it does separate them, but as the users that it suspects least."


def detection(study: Study) -> Iterator[Conclusion]:
    """Whether each detector finds semantic profiles harder to tell from genuine ones.

    A detector may rank one attack first and another last, so no AUC is averaged over attacks.
    """
    tests = study.part("detection_comparisons").query("question == 'semantic'")
    if tests.empty:
        return
    verdicts = {str(name): own for name, own in tests.groupby("detector", sort=False)["verdict"]}
    harder = [name for name, own in verdicts.items() if (own == "lower").any()]
    if any((verdicts[name] == "higher").any() for name in harder):
        answer = "It depends on the attack."
    elif harder:
        answer = f"{'Yes,' if len(harder) == len(verdicts) else 'Only'} for {wording.named(harder)}"
    else:
        answer = "No" if tests["verdict"].isin(["higher", "identical"]).all() else CANNOT_TELL
    rows = study.part("detection")
    rows = rows[rows["attack"].isin(tests["attack"])]
    rows = rows[~rows["feature_type"].isin(study.outline.controls)]
    yield Conclusion(
        "Are semantic profiles harder to detect?",
        answer,
        "Each detector's lowest and highest AUC (the chance that a fake user is more suspect than "
        "a genuine one), and its paired tests after Holm's correction:",
        f"Rests on {counted(len(tests), 'paired test')} of the profiles of "
        f"{wording.named(tests['attack'].unique())}.",
        tuple(_detected(n, rows[rows["detector"] == n], own) for n, own in verdicts.items()),
    )


def _detected(name: str, rows: pd.DataFrame, verdicts: "pd.Series[str]") -> str:
    semantic, classic = rows[rows["hop"] > 0], rows[rows["hop"] == 0]

    def extent(own: pd.DataFrame) -> str:
        return " to ".join(dict.fromkeys(map(number, (own["auc_min"].min(), own["auc_max"].max()))))

    recall = " to ".join(dict.fromkeys(map(percent, (rows["recall"].min(), rows["recall"].max()))))
    counts = (
        f"Harder in {(verdicts == 'lower').sum():,} of {counted(len(verdicts), 'pair')} of cells, "
        f"and easier in {(verdicts == 'higher').sum():,}."
    )
    return (
        f"`{name}`: {extent(semantic)} on semantic profiles, {extent(classic)} on classic ones. "
        f"{'Too few to test.' if (verdicts == 'too_few').all() else counts} "
        f"At its threshold it flags {recall} of the fake users."
        f"{_REVERSED if semantic['auc_min'].min() < _BACKWARDS else ''}"
    )
