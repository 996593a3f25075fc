"""Ratings as JSON lines, one object a line, as Amazon's and Yelp's reviews are published."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import FIRST_ROWS
from shillbench.data.io.lines import PADDING, Row, read_lines
from shillbench.data.settings import Dialect

SUFFIXES = (".json", ".jsonl", ".ndjson")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
"""Numbers keep their spelling, so that an id is the text that it would be in CSV."""


def json_header(path: str, dialect: Dialect) -> list[str]:
    """The keys of the first objects."""
    first = islice(_objects(path, dialect), FIRST_ROWS)
    return list(dict.fromkeys(name for _, values in first for name in values))


def json_rows(
    path: str, dialect: Dialect, header: list[str], used: Collection[int] = ()
) -> Iterator[Row]:
    """Each object's values in the order of `header`. One that it lacks, or null, is empty.

    Those in the `used` columns must be single values.
    """
    for number, values in _objects(path, dialect):
        cells = list(map(values.get, header))
        for column in used:
            if isinstance(cells[column], list | dict) or _HALF_CHARACTER.search(str(cells[column])):
                raise InputError(
                    f"{path}, line {number}: {header[column]!r} is not one number or one valid "
                    "text. Give each rating a line of its own."
                )
        yield number, ["" if cell is None else str(cell).strip(PADDING) for cell in cells]


def _objects(path: str, dialect: Dialect) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(read_lines(path, dialect), 1):
        if line := line.strip(PADDING):
            try:
                values = _DECODER.decode(line)
            except (ValueError, RecursionError):
                values = None
            if not isinstance(values, dict):
                raise InputError(
                    f"{path}, line {number}: expected one whole JSON object on each line. From "
                    "pandas, save it with `to_json(orient='records', lines=True)`."
                )
            yield number, values
