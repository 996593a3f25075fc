"""The checked rows of one ratings file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shillbench.core.arrays import Counts, Flags, Floats, Index
from shillbench.core.errors import InputError
from shillbench.core.storage import Coded
from shillbench.data.io.formats import RatingsFile
from shillbench.data.io.ids import MISSING_IDS, check_ids
from shillbench.data.io.lines import PADDING
from shillbench.data.io.values import BadCell, to_ratings, to_time
from shillbench.data.settings import RatingsSource


@dataclass(frozen=True)
class Entries:
    """A file's complete rows. A user may have rated an item more than once."""

    file: RatingsFile
    user: Coded
    item: Coded
    value: Floats
    time: pa.ChunkedArray | None
    """Left as text, since it matters only where a user gave an item different ratings."""
    incomplete: int
    """How many rows were dropped."""

    @classmethod
    def read(cls, file: RatingsFile, source: RatingsSource) -> Self:
        columns = file.read()
        if not len(columns["user"]):
            raise InputError(f"{file.path}: it holds no ratings.")
        ids, complete = {}, np.ones(len(columns["user"]), np.bool_)
        for role in ("user", "item"):
            texts, codes = _distinct(columns.pop(role))
            with _naming_line(file, role):
                check_ids(texts)
                ids[role] = np.array(texts, np.str_), codes
                complete &= _present(texts, ~np.isin(ids[role][0], MISSING_IDS), source)[codes]
        value = np.ones(len(complete))
        if "rating" in columns:
            texts, codes = _distinct(columns.pop("rating"))
            with _naming_line(file, "rating"):
                ratings = to_ratings(texts, source.scale)
                complete &= _present(texts, ~np.isnan(ratings), source)[codes]
            value = ratings[codes]
        user, item = (Coded(texts, codes[complete]) for texts, codes in ids.values())
        time = columns.get("timestamp")
        if time is not None and not complete.all():
            time = time.filter(complete.tolist())
        return cls(file, user, item, value[complete], time, int((~complete).sum()))

    def times(self, rows: Counts, time_format: str | None) -> Floats:
        """When these rows were rated, or NaN."""
        if self.time is None or not len(rows):
            return np.full(len(rows), np.nan)
        texts, codes = _distinct(self.time.take(rows))
        with _naming_line(self.file, "timestamp"):
            times: Floats = np.array([to_time(text, time_format) for text in texts])
        return times[codes]


def _distinct(column: pa.ChunkedArray) -> tuple[list[str], Index]:
    """The distinct cells in order of appearance, and each row's position among them."""
    coded = pc.dictionary_encode(column).combine_chunks()
    texts = [text.strip(PADDING) for text in coded.dictionary.to_pylist()]
    return texts, np.asarray(coded.indices, np.int32)


def _present(texts: list[str], present: Flags, source: RatingsSource) -> Flags:
    """Return `present`, after refusing a missing value unless such rows are to be dropped."""
    if not (present.all() or source.drop_incomplete):
        raise BadCell(
            texts[int(present.argmin())],
            "is missing. Fix the row, or set `drop_incomplete: true` to drop and count such rows.",
        )
    return present


@contextmanager
def _naming_line(file: RatingsFile, role: str) -> Iterator[None]:
    try:
        yield
    except BadCell as bad:
        cause = str(bad).removeprefix("'' ")
        raise InputError(f"{file.locate(role, bad.text)}: the {role} {cause}") from None
