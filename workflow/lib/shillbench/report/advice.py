"""What to do, in a few sentences that follow from the figures in the audit's table."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from shillbench.report.wording import counted, exact_percent, listed, number, percent

ACCURATE = 0.95
"""A model is a candidate if it has this share of the best nDCG."""


class Standing(NamedTuple):
    """One row of the table. Each dict has an entry for each column of items."""

    model: str
    ndcg: float
    has_learned: bool
    medians: dict[str, Any]
    """The row of `accounts` of each column's median target."""
    guaranteed: dict[str, int]
    """Empty without a limit on exposure."""
    is_defended: bool
    undefended: str | None


def advice(standings: list[Standing], users: int) -> Iterator[str]:
    """How exposed the undefended models are, and which model to use."""
    usable = [own for own in standings if own.has_learned]
    if not usable:
        yield "No model has shown that it learns from this data. Try others before you decide."
        return
    if plain := [own for own in usable if not own.is_defended]:
        yield _exposure(plain, users)
    accurate = [own for own in usable if own.ndcg >= ACCURATE * max(each.ndcg for each in usable)]
    # An item that is in the lists with no attack says nothing of a model's resistance.
    columns = [c for c in usable[0].medians if all(own.medians[c]["accounts"] for own in accurate)]
    if not columns:
        return
    best = max(accurate, key=lambda own: (_counts(own, columns), _guarantee(own)[0], own.ndcg))
    within = f"within {exact_percent(1 - ACCURATE)} of the best nDCG"
    if len(accurate) > 1:
        some = f" for its {listed(map(_item, columns))}" * (len(columns) < len(best.medians))
        yield f"Of the models {within}, none took more accounts than `{best.model}`{some}."
    elif len(usable) > 1:
        yield f"Only `{best.model}` is {within}."
    if _guarantee(best)[0] > 1:
        yield _under_cap(best, next((own for own in usable if own.model == best.undefended), None))
    elif any(own.guaranteed for own in standings):
        yield "No count is guaranteed for it. See the table for what a cap would cost and give."
    else:
        yield "No count is guaranteed. `defence: cap` can give a guarantee."


def _under_cap(best: Standing, twin: Standing | None) -> str:
    """It is recommended only if the defence raised some count, and lowered none."""
    least, column = _guarantee(best)
    text = f"whatever the attack, its {_item(column)} takes at least {counted(least, 'account')}."
    if others := [name for name, count in best.guaranteed.items() if count <= 1]:
        text += f" Nothing is guaranteed for its {listed(map(_item, others), 'or')}."
    if twin is None:
        return f"For `{best.model}`, {text}"
    change = number(100 * (best.ndcg / twin.ndcg - 1), signed=True, digits=1)
    text += f" Its defence changes the nDCG by {change}%."
    pairs = [(_counts(best, [name]), _counts(twin, [name])) for name in best.medians]
    if any(ours < theirs for ours, theirs in pairs):
        return f"The defence of `{best.model}` lowered a count. But {text}"
    if all(ours == theirs for ours, theirs in pairs):
        return f"The defence of `{best.model}` raised no measured count. But {text}"
    return f"Use `{best.model}`: {text}"


def _exposure(plain: list[Standing], users: int) -> str:
    attacked = [
        (not row["reached"], row["accounts"], own.model, column)
        for own in plain
        for column, row in own.medians.items()
        if row["accounts"]
    ]
    if not attacked:
        return "These items are in that many lists with no attack. Raise the reach."
    has_failed, accounts, model, column = min(attacked)
    if has_failed:
        return (
            f"On the undefended models that beat chance, no attack tried took a median item that "
            f"far with up to {counted(accounts, 'account')}. That does not show that none can."
        )
    return (
        f"Undefended, `{model}` is open to a push: its {_item(column)} took "
        f"{counted(accounts, 'account')}, or {percent(accounts / users)} of the users."
    )


def _item(column: str) -> str:
    """A band's column stands for its median target, and a named item's for that item."""
    if not column.startswith("item "):
        return f"median {column}"
    return "named item" if "`" in column else column  # Backticks would be read as markup.


def _counts(own: Standing, columns: list[str]) -> list[tuple[bool, int]]:
    """From the easiest column up. "More than N" is above every count."""
    return sorted((not own.medians[c]["reached"], own.medians[c]["accounts"]) for c in columns)


def _guarantee(own: Standing) -> tuple[int, str]:
    return max(((count, column) for column, count in own.guaranteed.items()), default=(0, ""))
