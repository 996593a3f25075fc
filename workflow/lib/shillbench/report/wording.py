"""How numbers and names are formatted for readers."""

from collections.abc import Iterable, Mapping
from math import floor, isfinite, isnan, log10
from typing import Any

import numpy as np

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
MOST_DIGITS = 6
OVER_ALL_THE_LIFT = (
    "Over 100% means that the attack backfired: behind the defence, the hit ratio moved against "
    "the attacker, if only by chance."
)
RAISED_BY_LIMIT = (
    "What a limit on exposure raised the hit ratio by with no attack counts as lift that is left."
)
SCOPE_OF_BOUND = (
    "The bound is for these targets and this training split. Intervals are about other targets "
    "too, so one can pass the bound."
)
AS_PUBLISHED = (
    "As published with SAShA, a hit also counts whenever the target's score reaches the top of the "
    "scale, however many other items score as high or higher."
)
Row = Mapping[Any, Any]


def number(value: float, signed: bool = False, digits: int = 3) -> str:
    """0.382, or +0.382 if signed. A small figure keeps two significant digits: 0.00034.

    What rounds to 0 even so has no sign.
    """
    if isfinite(value) and round(value, MOST_DIGITS):
        digits = max(digits, min(MOST_DIGITS, 1 - floor(log10(abs(float(f"{value:.1e}"))))))
    plus = "+" * (signed and bool(round(value, digits)))
    return MISSING if isnan(value) else f"{value:{plus}z.{digits}f}".replace("-", MINUS)


def rounded(value: float) -> float:
    """The figure that `number` prints."""
    return float(number(value).replace(MINUS, "-"))


def percent(share: float) -> str:
    """38.2%, or 0.034%."""
    return MISSING if isnan(share) else f"{number(100 * share, digits=1)}%"


def exact_percent(share: float) -> str:
    """A size or another setting, unrounded: 2.5%, 0.001%."""
    return f"{np.format_float_positional(100 * share, precision=10, trim='-')}%"


def interval(row: Row, name: str, digits: int = 3) -> str:
    """The interval of a row's figure, or nothing if it has none, or one of no width."""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    ends = [number(end, digits=digits) for end in (low, high)]
    if ends[0] == ends[1] and digits < MOST_DIGITS:
        return interval(row, name, digits + 1)
    return "" if ends[0] == ends[1] else " to ".join(ends)


def estimate(row: Row, name: str) -> str:
    """A change with its interval: +0.215 (95% interval 0.180 to 0.251)."""
    ends = interval(row, name)
    return number(row[name], signed=True) + (ends and f" (95% interval {ends})")


def p_value(p: float) -> str:
    """p = 0.031, or p < 0.001."""
    return ("p < 0.001" if p < 0.001 else f"p = {p:.3f}").replace(" ", "\N{NO-BREAK SPACE}")


def counted(count: int, thing: str) -> str:
    """1 target, 2,000 targets."""
    return f"{count:,} {thing}{'s' * int(count != 1)}"


def listed(names: Iterable[str], last: str = "and") -> str:
    """a, b and c."""
    *first, final = names
    return f"{', '.join(first)} {last} {final}" if first else final


def named(names: Iterable[str], last: str = "and") -> str:
    """Names from a config, in backticks, since some are also plain words: `all` and `average`."""
    return listed((f"`{name}`" for name in names), last)


def dataset_label(row: Row) -> str:
    """A dataset's name, which says so if the data is synthetic."""
    return str(row["dataset"]) + " (synthetic data)" * bool(row["synthetic"])


def attack(row: Row) -> str:
    """average, or average (categorical, hop 2)."""
    features = f" ({variant(row['feature_type'], row['hop'])})" if row["hop"] else ""
    return f"{row['attack']}{features}"


def variant(feature_type: str, hop: int) -> str:
    """classic, or categorical, hop 2."""
    return f"{feature_type}, hop {hop}" if hop else "classic"
