"""Ratings in the sparse ARFF of the PREA toolkit: one line a user, one attribute an item.

    @ATTRIBUTE UserId NUMERIC
    @ATTRIBUTE 'Rate for A Film[1]' NUMERIC
    @ATTRIBUTE 'Date for A Film[1]' STRING
    @DATA
    {0 17, 1 4, 2 2005-01-31}

An item's id is the number of its attribute. Dates are ignored: no user rates an item twice.
"""

import re
from collections.abc import Iterator

from shillbench.core.errors import InputError
from shillbench.data.io.lines import Row, read_lines
from shillbench.data.settings import Dialect

_ATTRIBUTE = re.compile(r"@attribute\s+(?P<name>.*\S)\s+(?P<type>\S+)", re.IGNORECASE)
_ROW = re.compile(r"\{\s*0\s+([^,]+?)\s*((?:,\s*[0-9]+\s+[^,]+)*)\}")


def arff_rows(path: str, dialect: Dialect) -> Iterator[Row]:
    """Each rating as a row of user, item and rating."""
    is_rating: list[bool] = []
    for number, line in enumerate(map(str.strip, read_lines(path, dialect)), 1):
        if attribute := _ATTRIBUTE.fullmatch(line):
            is_number = attribute["type"].lower() in ("numeric", "real", "integer")
            is_rating.append(is_number and "Date for " not in attribute["name"][:10])
        elif line and not line.startswith(("%", "@")):
            row = _ROW.fullmatch(line)
            pairs = [pair.split(None, 1) for pair in row[2].split(",")[1:]] if row else []
            if not row or any(len(p) < 2 or int(p[0]) >= len(is_rating) for p in pairs):
                raise InputError(
                    f"{path}, line {number}: expected a row of PREA's sparse ARFF, "
                    "`{0 USER, ITEM RATING, ...}`, with an @ATTRIBUTE line for every item."
                )
            for item, rating in pairs:
                if is_rating[int(item)]:
                    yield number, [row[1], item, rating.strip()]
