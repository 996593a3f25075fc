"""Find the column that has each role in a ratings table: user, item, a value and timestamp."""

from collections.abc import Collection

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import is_numbering, normalized_name
from shillbench.data.settings import ABSENT, ColumnChoice, RatingsSource

_USERS = ["customer", "reviewer", "member", "visitor", "account", "client", "person", "profile"]
_ITEMS = ["movie", "film", "book", "product", "article", "business", "game", "anime", "recipe"]
_ITEMS += ["song", "track", "artist", "video", "app", "joke"]
_MOMENTS = ["event", "unix", "created", "occurred", "click", "order", "purchase", "transaction"]
KNOWN_NAMES = {
    "user": [
        ["userid", "uid"],
        [f"{noun}id" for noun in _USERS],
        ["user"],
        ["username", *_USERS],
    ],
    "item": [
        ["itemid", "iid"],
        [*(f"{noun}id" for noun in _ITEMS), "asin", "isbn", "sku"],
        ["item"],
        _ITEMS,
    ],
    "rating": [
        ["rating", "ratings"],
        ["userrating", "bookrating", "starrating", "stars", "overall", "rate"],
        ["score", "grade", "vote"],
    ],
    "count": [["count", "playcount", "plays", "listencount", "listens"]],
    "event": [["eventtype", "event", "eventname"], ["action", "behavior", "behaviortype"]],
    "timestamp": [
        ["timestamp", "unixreviewtime", "ratedat"],
        ["eventtime"],
        ["eventtimestamp"],
        ["datetime", "createdat", "ts"],
        ["date"],
        ["time"],
        *([f"{what}{when}"] for what in _MOMENTS for when in ("timestamp", "time", "date", "at")),
        ["timestampms"],
    ],
}
"""Each role's column names, normalized. A name in an earlier list wins over one in a later list."""
_IN_ORDER = ("user", "item", "rating", "timestamp")
"""The columns of a table without a header."""


def expected_names(choice: ColumnChoice) -> list[str]:
    """The column names by which a header is recognised."""
    chosen = [name for _, name in choice if isinstance(name, str) and name != ABSENT]
    ranks = [rank for role in _IN_ORDER for rank in KNOWN_NAMES[role]]
    return [*chosen, *(name for rank in ranks for name in rank)]


def find_roles(
    path: str, header: list[str], width: int, numeric: Collection[int], source: RatingsSource
) -> dict[str, int]:
    """The position of each role that the table has. `numeric` are the columns that hold numbers."""
    chosen = {role: column for role, column in source.columns if column is not None}
    roles = {
        role: _position(path, role, column, header, width)
        for role, column in chosen.items()
        if column != ABSENT
    }
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{path}: `columns` gives one column two roles.")
    index = int(is_numbering(header))
    is_named = bool(header) and not index
    for role in _sought(source, is_named):
        free = [column for column in range(index, width) if column not in roles.values()]
        if role in chosen or (role == "count" and "rating" in roles):
            continue
        if is_named:
            roles |= _by_name(path, role, {column: header[column] for column in free})
        elif (place := index + _IN_ORDER.index(role)) in free:
            # Once `columns` has changed the usual order, a fourth column is not taken for the time.
            is_usual = sorted(roles.values()) == [*range(index, place)] and "event" not in roles
            if role != "timestamp" or is_usual:
                roles[role] = place

    needed = ["user", "item", *["event"] * bool(source.events)]
    if lacking := [role for role in needed if role not in roles]:
        raise InputError(
            f"{path}: no column is known to hold the {' or the '.join(f'{r}s' for r in lacking)}"
            f"{_header_note(header)}. Set the dataset's `columns: "
            f"{{{', '.join(f'{role}: NAME' for role in lacking)}}}`, or give the column's number."
        )
    # The unnamed column that pandas writes first is an index.
    unused = [
        n for n in sorted(numeric) if n not in roles.values() and (n or not header or header[0])
    ]
    if unused and not (
        {"rating", "count", "event"} & {*roles} or "rating" in chosen or source.clicks == "all"
    ):
        name = (is_named and header[unused[0]]) or unused[0] + 1
        raise InputError(
            f"{path}: column {name!r} may or may not hold ratings. Set the dataset's "
            f"`columns: {{rating: {name}}}`, `columns: {{count: {name}}}` if they are counts or "
            f"weights, or `columns: {{rating: {ABSENT}}}` if every row is a click."
            + " Or set `events`, such as {view: 1, purchase: 5}."
            * bool(event_column(header))
        )
    return roles


def _sought(source: RatingsSource, is_named: bool) -> list[str]:
    """The roles to look for. Counts and events are known only by their names."""
    if source.is_summed():
        values = [*["event"] * bool(source.events), "count"] * is_named
    else:
        values = ["rating", *["count"] * (is_named and source.columns.rating is None)]
    return ["user", "item", *values, "timestamp"]


def event_column(header: list[str]) -> str | None:
    """The name of a column that may hold kinds of event."""
    found = (
        name for rank in KNOWN_NAMES["event"] for name in header if normalized_name(name) in rank
    )
    return next(found, None)


def _by_name(path: str, role: str, names: dict[int, str]) -> dict[str, int]:
    plain = {column: normalized_name(name) for column, name in names.items()}
    found = [[n for n, name in plain.items() if name in rank] for rank in KNOWN_NAMES[role]]
    if role in ("user", "item"):  # Such as Shop_userID.
        found.append([n for n, name in plain.items() if name.endswith(f"{role}id")])
    for matches in filter(None, found):
        if len(matches) > 1:
            raise InputError(
                f"{path}: the columns {' and '.join(repr(names[c]) for c in matches)} could each "
                f"hold the {role}s. Set the dataset's `columns: {{{role}: {matches[0] + 1}}}` to "
                "the number or the name of one."
            )
        return {role: matches[0]}
    return {}


def _position(path: str, role: str, column: int | str, header: list[str], width: int) -> int:
    if isinstance(column, int):
        matches = [column - 1] if column <= width else []
    else:
        matches = [n for n, name in enumerate(header) if name == column]
        matches = matches or [
            n for n, name in enumerate(header) if normalized_name(name) == normalized_name(column)
        ]
    if len(matches) != 1:
        raise InputError(
            f"{path}: `columns.{role}` is {column!r}, which fits {len(matches) or 'none'} of the "
            f"{width} columns{_header_note(header)}. Give a name or a number from 1."
        )
    return matches[0]


def _header_note(header: list[str]) -> str:
    names = ", ".join(map(repr, header[:20]))
    return f" (the header is {names})" if header else " (there is no header)"
