"""Profiles that another tool made, read from a file in the form of profiles.parquet."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from shillbench.attacks.base import Attack, Brief
from shillbench.attacks.shared.budget import FILLERS, Fillers
from shillbench.core.arrays import Floats, Index
from shillbench.core.errors import InputError
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings
from shillbench.data.settings import File

COLUMNS = ("target", "user", "item", "rating")


class Imported(Attack):
    """Profiles from a Parquet file. A size takes each target's first users, in order of id."""

    pool = None

    file: File = Field(description="A Parquet file with the columns of profiles.parquet.")
    fillers: Fillers = Field("all", description=FILLERS)

    def files(self) -> list[str]:
        return [self.file]

    def forge(self, brief: Brief) -> Profiles:
        return next(self.forge_each([brief]))

    def forge_each(self, briefs: Iterable[Brief]) -> Iterator[Profiles]:
        table = None
        for brief in briefs:
            table = table or _ProfileFile.read(self.file, brief.known)
            fakes = table.profiles(brief)
            self._require_intent(fakes, brief)
            yield fakes

    def _require_intent(self, fakes: Profiles, brief: Brief) -> None:
        """The file does not say its intent, and a nuke would be reported as a push that failed."""
        middle = (brief.known.bottom + brief.known.top) / 2
        of_targets = fakes.value[np.isin(fakes.item, brief.targets)]
        other, against = (
            ("nuke", of_targets < middle)
            if self.intent == "push"
            else ("push", of_targets > middle)
        )
        if brief.known.explicit and len(of_targets) and against.all():
            raise InputError(
                f"{self.file}: its profiles {other} their target. Set `intent: {other}`."
            )


class _ProfileFile(NamedTuple):
    """The rows of a file of profiles, with positions in place of ids."""

    file: str
    targets: list[str]
    target: Index
    """Positions in `targets`."""
    user: Index
    """Each user's place in the order of the ids."""
    item: Index
    rating: Floats
    time: Floats | None

    @classmethod
    def read(cls, file: str, known: Ratings) -> "_ProfileFile":
        (targets, target), (users, user), (items, item), *values = _columns(file)
        place = np.argsort(sorted(range(len(users)), key=lambda code: _natural(users[code])))
        position = known.item_positions(items)
        if "" in users:
            raise InputError(f"{file}: some rows have no user. Give each fake user an id.")
        if unknown := sorted(items[code] for code in np.flatnonzero(position < 0)):
            raise InputError(
                f"{file}: {len(unknown)} of its items are not in the dataset, such as "
                f"{unknown[0]!r}. Use the ids of the ratings file."
            )
        return cls(file, targets, target, place[user].astype(np.int32), position[item], *values)

    def profiles(self, brief: Brief) -> Profiles:
        ids = brief.known.items[brief.targets].tolist()
        # Profiles that attack all the targets together have an empty `target` column.
        label = ids[0] if len(ids) == 1 and ids[0] in self.targets else ""
        rows = np.flatnonzero(np.array([name == label for name in self.targets], bool)[self.target])
        users, number = np.unique(self.user[rows], return_inverse=True)
        raters = np.bincount(self.item[rows], minlength=len(brief.known.items))[brief.targets]
        if not len(rows) or not (label or np.all(raters >= len(users))):
            raise InputError(
                f"{self.file}: there are no profiles for target {', '.join(ids)}. "
                "Add them, or list the file's own targets under `targets.items`."
            )
        if len(users) < brief.count:
            raise InputError(
                f"{self.file}: target {', '.join(ids)} has {len(users)} fake users, and this size "
                f"needs {brief.count}. Add more, or sweep a smaller size."
            )
        rows, number = rows[number < brief.count], number[number < brief.count]
        time = None if self.time is None else self.time[rows]
        return Profiles.of(brief.count, number, self.item[rows], self.rating[rows], time)


def _columns(file: str) -> list[Any]:
    """The three columns of ids, as distinct texts and a code per row, the ratings and the times."""
    import pyarrow as pa  # Planning a sweep imports this module, and does not need pyarrow.
    import pyarrow.parquet as pq

    from shillbench.data.io.times import to_seconds

    try:
        source = pq.ParquetFile(file)
        if missing := [name for name in COLUMNS if name not in source.schema_arrow.names]:
            raise pa.ArrowInvalid(f"it has no column {missing[0]}")
        timed = ["timestamp"] * ("timestamp" in source.schema_arrow.names)
        table = source.read([*COLUMNS, *timed], use_threads=False)
        time = to_seconds(table["timestamp"].cast(pa.string()).fill_null("")) if timed else None
        texts = (table[name].cast(pa.string()).fill_null("") for name in COLUMNS[:3])
        coded = [text.combine_chunks().dictionary_encode() for text in texts]
        rating = table["rating"].cast(pa.float64()).to_numpy()
    except pa.ArrowException as error:
        raise InputError(
            f"{file}: {str(error).rstrip('.')}. "
            f"Expected a Parquet file with the columns {', '.join(COLUMNS)}."
        ) from None
    return [*((ids.dictionary.to_pylist(), ids.indices.to_numpy()) for ids in coded), rating, time]


def _natural(name: str) -> tuple[list[str | int], str]:
    """A key that puts fake_2 before fake_10."""
    parts = re.split("([0-9]+)", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name
