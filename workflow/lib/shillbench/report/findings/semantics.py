"""SAShA's questions: whether a knowledge graph helps an attacker, and which part of it."""

from collections.abc import Iterator

from shillbench.analysis.comparisons import Pairs, variant_questions, verdicts
from shillbench.analysis.ranking import rank
from shillbench.report import wording
from shillbench.report.findings.strength import mean_lift
from shillbench.report.findings.study import CANNOT_TELL, Conclusion, Study, winner

_WORDS = {
    "semantic": ("Did the knowledge graph help the attacker?", "the classic attacks"),
    "hop": ("Did the second hop help?", "the same attacks at hop 1"),
    "control": ("Did meaning add to popularity?", "random pools that are as popular"),
}


def paired_questions(study: Study) -> Iterator[Conclusion]:
    """Each question of comparisons.tsv, asked once of the mean over its pairs of cells."""
    rows, outline = study.undefended_rows, study.outline
    questions = variant_questions(rows, outline.controls, outline.control_of)
    tests = Pairs(rows, questions, ["model"]).test(study.design, "lift", ["question"])
    tests["verdict"] = verdicts(tests, tests["p_value"])
    stronger, weaker = ("higher", "lower")[:: study.direction]
    answers = {
        stronger: "Yes, on average",
        weaker: "No: on average it weakened the attacks",
        "identical": "No: the hit ratios are identical",
    }
    for test in tests.to_dict("records"):
        question, others = _WORDS[test["question"]]
        detail = (
            f"Over {wording.named(rows['model'].unique())}, the mean lift was "
            f"{wording.number(test['value'], signed=True)}, against "
            f"{wording.number(test['against'], signed=True)} for {others}"
        )
        if test["verdict"] == "too_few":
            detail += f". {study.too_few()}"
        elif test["verdict"] == "identical":
            detail += f", in the top {outline.k}."
            if (rows["lift"] == 0).all():
                test["verdict"], detail = "unclear", f"{detail} No attack moved any hit ratio."
        else:
            counts = _verdict_counts(study, test["question"], stronger, weaker)
            detail += f": a difference of {wording.estimate(test, 'difference')}. {counts}"
        answer = answers.get(test["verdict"], CANNOT_TELL)
        yield Conclusion(question, answer, detail, study.basis(rows))


def feature_types(study: Study) -> Iterator[Conclusion]:
    """The type of feature that served the attacker best."""
    rows = study.attack_rows[study.attack_rows["hop"] > 0]
    if rows["feature_type"].nunique() > 1:
        result = rank(rows, "feature_type", "gain", study.design)
        lift = mean_lift(study, rows[rows["feature_type"] == result.first])
        yield Conclusion(
            "Which type of feature served the attacker best?",
            winner(result),
            f"Among the semantic attacks, {study.strongest(result.first)}: a mean lift of {lift}. "
            f"{study.significance(result)}",
            study.basis(rows),
        )


def _verdict_counts(study: Study, question: str, stronger: str, weaker: str) -> str:
    tests = study.part("comparisons")
    tests = tests[tests["model"].isin(study.undefended_rows["model"].unique())]
    asked = (tests["question"] == question) & (tests["metric"] == "hit_ratio") & (tests["size"] > 0)
    count = tests.loc[asked, "verdict"].value_counts()
    words = {stronger: "stronger", weaker: "weaker"}
    kinds = [kind for kind in (stronger, weaker, "identical", "unclear") if kind in count]
    found = [f"{count[kind]:,} {words.get(kind, kind)}" for kind in kinds]
    return f"Cell by cell, after Holm's correction: {wording.listed(found)}." if found else ""
