"""How numbers and names are formatted for readers."""

from collections.abc import Iterable, Mapping
from math import isnan
from typing import Any

import numpy as np

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
Row = Mapping[Any, Any]


def number(value: float, signed: bool = False, digits: int = 3) -> str:
    """0.382, or +0.382 if signed. What rounds to 0 has no sign."""
    plus = "+" * (signed and bool(round(value, digits)))
    return MISSING if isnan(value) else f"{value:{plus}z.{digits}f}".replace("-", MINUS)


def percent(share: float) -> str:
    """38.2%."""
    return MISSING if isnan(share) else f"{number(100 * share, digits=1)}%"


def exact_percent(share: float) -> str:
    """A size or another setting, unrounded: 2.5%, 0.001%."""
    return f"{np.format_float_positional(100 * share, precision=10, trim='-')}%"


def interval(row: Row, name: str, digits: int = 3) -> str:
    """The interval of a row's figure, or nothing if it has none."""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return "" if isnan(low) else f"{number(low, digits=digits)} to {number(high, digits=digits)}"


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


def variant(feature_type: str, hop: int) -> str:
    """classic, or categorical, hop 2."""
    return f"{feature_type}, hop {hop}" if hop else "classic"
