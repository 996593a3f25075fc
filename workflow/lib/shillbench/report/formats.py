"""How a column of a plain table is made of each row."""

from collections.abc import Callable

from shillbench.report import wording
from shillbench.report.view import View
from shillbench.report.wording import Row, number, percent

Format = Callable[[Row], str]


def size(view: View) -> dict[str, Format]:
    """The columns of an attack's size: its share, and its count."""
    return {"Size": lambda row: row["size"], **accounts(view)}


def accounts(view: View) -> dict[str, Format]:
    """The count alone, for a table in which the share is one of a row's labels."""
    counts = {share: f"{count:,}" for share, count in view.accounts.items()}
    return {"Accounts": lambda row: counts.get(row["size"], "")}


def change(name: str, digits: int = 3) -> Format:
    """A figure with no attack, then under attack."""

    def both(row: Row) -> str:
        figures = [number(row[own], digits=digits) for own in (f"{name}_before", name)]
        return "" if set(figures) == {wording.MISSING} else " to ".join(figures)

    return both


def figure(name: str, signed: bool = False, digits: int = 3) -> Format:
    """A plain number."""
    return lambda row: number(row[name], signed, digits)


def share(name: str) -> Format:
    """A percentage."""
    return lambda row: percent(row[name])


def count(name: str) -> Format:
    """A whole number."""
    return lambda row: f"{row[name]:,}"
