"""The files that pass to and from a `command` model: UTF-8, tab-separated, without a header.

An id that holds a tab, a line break or a double quote is quoted as in CSV. A program that takes
ids as they come and writes them back needs to know nothing of quotes.
"""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Counts, Floats, Ids, Index, Rows, starts
from shillbench.core.errors import InputError
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings

Returns = Literal["ratings", "scores", "lists"]


class Reply(NamedTuple):
    """The parsed output of one run of the program, which was asked to score `users`."""

    users: Index
    given: Rows
    floor: float
    """The score of a pair that the program left out, below all the others."""
    unrated_listed: Counts
    """For each user, how many of the given items they have not rated."""

    def scores(self, users: Index, items: int) -> Floats:
        given, scores = self.given.take(users), np.full((len(users), items), self.floor)
        scores[given.row(), given.column] = given.value
        return scores


def write_question(folder: Path, ratings: Ratings, users: Index, times: bool) -> dict[str, Path]:
    """Write the ratings, the users to score and the catalogue. Returns each placeholder's path."""
    user_ids, item_ids = _quoted(ratings.users), _quoted(ratings.items)
    values, level = np.unique(ratings.value, return_inverse=True)
    texts = np.array(list(map(repr, values.tolist())), object)
    tables: dict[str, tuple[Any, ...]] = {
        "ratings": (user_ids[ratings.user], item_ids[ratings.item], texts[level]),
        "users": (user_ids[users],),
        "items": (item_ids,),
    }
    if times and ratings.time is not None:
        seconds = (repr(time).removesuffix(".0") for time in ratings.time.tolist())
        tables["ratings"] += (("" if text == "nan" else text for text in seconds),)
    for name, columns in tables.items():
        with (folder / f"{name}.tsv").open("w", encoding="utf-8", newline="") as file:
            file.writelines("\t".join(row) + "\n" for row in zip(*columns, strict=True))
    return {name: folder / f"{name}.tsv" for name in tables}


def _quoted(ids: Ids) -> NDArray[np.object_]:
    # Python 3.11's csv module would leave a carriage return bare.
    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"' if re.search('["\t\r\n]', text) else text

    return np.array(list(map(quoted, ids.tolist())), object)


def read_reply(path: Path, returns: Returns, ratings: Ratings, users: Index) -> Reply:
    """Read and check the program's output. An error's text follows the command's name."""
    table = _table(path, ["user", "item"] if returns == "lists" else ["user", "item", "score"])
    user = _positions(table["user"], ratings.users, "user")
    item = _positions(table["item"], ratings.items, "item")
    score = -_places(user) if returns == "lists" else np.from_dlpack(table["score"])
    pairs = Profiles.of(len(ratings.users), user, item, score)
    code = pairs.user.astype(np.int64) << 32 | pairs.item

    def named(entry: np.intp) -> str:
        user, item = ratings.users[pairs.user[entry]], ratings.items[pairs.item[entry]]
        return f"user {str(user)!r} and item {str(item)!r}"

    for entry in np.flatnonzero(~np.isfinite(pairs.value)):
        raise InputError(f"gave {named(entry)} the score {pairs.value[entry]}. It must be finite.")
    for entry in np.flatnonzero(np.diff(code) == 0):
        raise InputError(f"answered twice for {named(entry)}. Give each pair one line.")
    rated = ratings.user.astype(np.int64) << 32 | ratings.item
    also_rated = ratings.user[code.take(np.searchsorted(code, rated), mode="clip") == rated]
    given = pairs.by_user()
    unrated_listed = np.diff(given.start) - np.bincount(also_rated, minlength=pairs.count)
    if returns == "ratings":
        _require_all(unrated_listed, ratings, users)
    lowest = float(pairs.value.min())
    return Reply(users, given, lowest - max(1, abs(lowest)), unrated_listed)


def _places(user: Index) -> Counts:
    """Each line's rank in its user's list, which gives all lists the same scale of scores."""
    order, place = np.argsort(user, kind="stable"), np.empty(len(user), np.int64)
    place[order] = np.arange(len(user)) - starts(np.bincount(user))[user[order]]
    return place


def _require_all(unrated_listed: Counts, ratings: Ratings, users: Index) -> None:
    missing = len(ratings.items) - ratings.user_count - unrated_listed
    for user in users[missing[users] > 0]:
        raise InputError(
            f"predicted no rating for {missing[user]} items that user "
            f"{str(ratings.users[user])!r} has not rated. Answer for each of {{users}} and "
            "{items}, or set `returns: scores`."
        )


def _table(path: Path, names: list[str]) -> dict[str, Any]:
    import pyarrow as pa  # Planning a sweep imports this module, and does not need pyarrow.
    from pyarrow import csv

    expected = f"Expected lines of {', '.join(names)}, separated by tabs, with no header."
    ids = pa.dictionary(pa.int32(), pa.string())
    kinds = {"user": ids, "item": ids, "score": pa.float64()}
    try:
        table = None
        if path.exists() and path.stat().st_size:
            table = csv.read_csv(
                path,
                csv.ReadOptions(column_names=names, use_threads=False),
                csv.ParseOptions(delimiter="\t", newlines_in_values=True),
                csv.ConvertOptions(column_types=kinds, null_values=[]),
            ).unify_dictionaries()
    except pa.ArrowInvalid as error:
        raise InputError(f"wrote a malformed answer: {error}. {expected}") from None
    if not table:
        raise InputError(f"wrote no answer. {expected}")
    return {name: table[name].combine_chunks() for name in names}


def _positions(column: Any, ids: Ids, kind: str) -> Index:
    position, texts = {text: place for place, text in enumerate(ids.tolist())}, column.dictionary
    try:
        found = np.array([position[text] for text in texts.to_pylist()], np.int32)
    except KeyError as error:
        raise InputError(
            f"answered with the unknown {kind} {error}. Write ids as given, and no header."
        ) from None
    return found[np.asarray(np.from_dlpack(column.indices), np.int32)]
