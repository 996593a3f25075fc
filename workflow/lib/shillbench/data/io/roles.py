"""Find the column that has each role in a ratings table: user, item, rating and timestamp."""

from collections.abc import Collection

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import normalized_name
from shillbench.data.settings import ColumnChoice

ABSENT = "none"

_USERS = ["customer", "reviewer", "member", "visitor", "account", "client", "person", "profile"]
_ITEMS = ["movie", "film", "book", "product", "article", "business", "game", "anime", "recipe"]
_ITEMS += ["song", "track", "artist", "video", "app", "joke"]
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
    "timestamp": [
        ["timestamp", "unixreviewtime", "ratedat"],
        ["datetime", "createdat", "ts"],
        ["date"],
        ["time"],
    ],
}
"""Each role's column names, normalized. A name in an earlier list wins over one in a later list."""


def expected_names(choice: ColumnChoice) -> list[str]:
    """The column names by which a header is recognised."""
    chosen = [name for _, name in choice if isinstance(name, str) and name != ABSENT]
    return [*chosen, *(name for ranks in KNOWN_NAMES.values() for rank in ranks for name in rank)]


def find_roles(
    path: str, header: list[str], width: int, numeric: Collection[int], choice: ColumnChoice
) -> dict[str, int]:
    """The position of each role that the table has. `numeric` are the columns that hold numbers."""
    chosen = {role: column for role, column in choice if column is not None}
    roles = {
        role: _position(path, role, column, header, width)
        for role, column in chosen.items()
        if column != ABSENT
    }
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{path}: `columns` gives one column two roles.")
    for place, role in enumerate(KNOWN_NAMES):
        if role in chosen:
            continue
        free = [column for column in range(width) if column not in roles.values()]
        if header:
            roles |= _by_name(path, role, {column: header[column] for column in free})
        # Once `columns` has changed the usual order, a fourth column is not taken for the time.
        elif place in free and (role != "timestamp" or sorted(roles.values()) == [0, 1, 2]):
            roles[role] = place

    unused = [column for column in sorted(numeric) if column not in roles.values()]
    for role in ("user", "item"):
        if role not in roles:
            raise InputError(
                f"{path}: no column is known to hold the {role}s{_header_note(header)}. "
                f"Set the dataset's `columns: {{{role}: NAME}}`, or give the column's number."
            )
    # The unnamed column that pandas writes first is an index.
    unused = [column for column in unused if column or not header or header[0]]
    if unused and "rating" not in roles and "rating" not in chosen:
        name = (header and header[unused[0]]) or unused[0] + 1
        raise InputError(
            f"{path}: column {name!r} may or may not hold ratings. Set the dataset's "
            f"`columns: {{rating: {name}}}`, or `columns: {{rating: {ABSENT}}}` if there are none."
        )
    return roles


def _by_name(path: str, role: str, names: dict[int, str]) -> dict[str, int]:
    for rank in KNOWN_NAMES[role]:
        matches = [column for column, name in names.items() if normalized_name(name) in rank]
        if len(matches) > 1:
            raise InputError(
                f"{path}: the columns {' and '.join(repr(names[c]) for c in matches)} could each "
                f"hold the {role}s. Set the dataset's `columns: {{{role}: {matches[0] + 1}}}` to "
                "the number or the name of one."
            )
        if matches:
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
