"""The audit's recommendation follows from its table."""

import pytest

from shillbench.report.advice import Standing, advice


def standing(model, counts, ndcg=0.3, guaranteed=(), has_learned=True):
    """A negative count is "more than" that many."""
    columns = ["tail item", "head item"]
    rows = [{"accounts": abs(count), "reached": count >= 0} for count in counts]
    medians, least = (dict(zip(columns, own, strict=False)) for own in (rows, guaranteed))
    return Standing(model, ndcg, has_learned, medians, least, bool(least), "a" if least else None)


@pytest.mark.parametrize(
    ("standings", "said", "unsaid"),
    [
        (
            [standing("a", [4, 14]), standing("b", [-94, 57], 0.294, [48, 12])],
            [
                "`a` is open to a push: its median tail item took 4",
                "Use `b`",
                "at least 48",
                "2.0%",
            ],
            "No count",
        ),
        (
            [standing("a", [4, 14]), standing("b", [-94, -94], 0.2, [48, 12])],
            ["Only `a` is within 5%", "No count is guaranteed"],
            "Use",
        ),
        (
            [standing("a", [-100, -100]), standing("b", [1, 1], 0.3, [1, 1])],
            ["does not show that none can", "none took more accounts than `a`"],
            "Use",
        ),
        ([standing("a", [9, 0]), standing("b", [5, 80])], ["than `a` for its median tail"], "Use"),
        (
            [standing("a", [6, 1]), standing("b", [6, 0], 0.29, [3, 0])],
            ["lowered a count", "Nothing is guaranteed for its median head item"],
            "Use",
        ),
        ([standing("a", [6, 2]), standing("b", [6, 2], 0.29, [3, 2])], ["raised no"], "Use"),
        ([standing("a", [0, 0]), standing("b", [50, 30])], ["`b` is open"], "more accounts"),
        ([standing("a", [-90, -90], has_learned=False)], ["No model has shown"], "`a`"),
    ],
)
def test_the_advice(standings, said, unsaid):
    text = " ".join(advice(standings, 1000))
    assert [part for part in said if part not in text] == [] and unsaid not in text
