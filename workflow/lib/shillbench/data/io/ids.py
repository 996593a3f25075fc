"""Check user and item ids, and recognise those that a spreadsheet has rewritten."""

import re
import unicodedata

from shillbench.data.io.values import BadCell

MAX_ID = 300
MISSING_IDS = ("", "NULL", "\\N")
"""How databases export a missing value. Read as an id, it would join all unknown users into one."""

_CONTROL = re.compile(r"[\x00-\x1f]")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]{2}")
_SURE_NUMBER = re.compile(r"([0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.0+)?")
_FULL_WIDTH = {0xFF10 + digit: str(digit) for digit in range(10)}
_POSSIBLE_NUMBER = re.compile(r"(\d+|\d{1,3}(?:[,. ']\d{3})+)(?:[.,]00?)?")


def check_ids(texts: list[str]) -> None:
    """Refuse what cannot have been meant as an id."""
    for text in texts:
        if len(text) > MAX_ID:
            raise BadCell(text, f"passes the limit of {MAX_ID} characters. Check `columns`.")
        if _CONTROL.search(text):
            raise BadCell(text, "holds a line break or the like. Check `delimiter` and `quoted`.")
        if _ROUNDED.fullmatch(text):
            raise BadCell(
                text, "is an id that a spreadsheet has rounded. Export the column as text."
            )


def as_integer(text: str, loose: bool = False) -> str:
    """The digits of an id formatted as a number, such as 1612 for `1,612.0`. Empty if it is none.

    `loose` also drops leading zeros and any locale's separators. That suits the search for an id
    that is known to be missing, but not a list of ids, in which `007` and `7` may both be meant.
    """
    if not loose:
        match = _SURE_NUMBER.fullmatch(text if text.isascii() else text.translate(_FULL_WIDTH))
        return match[1].replace(",", "") if match else ""
    match = _POSSIBLE_NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    return (re.sub(r"\D", "", match[1]).lstrip("0") or "0") if match else ""


def two_spellings(ids: list[str]) -> tuple[str, str] | None:
    """The first two ids that differ only in form: 12 and 12.0, or two encodings of an accent."""
    seen: dict[str, str] = {}
    for text in ids:
        same = as_integer(text) or unicodedata.normalize("NFC", text).replace("\xa0", " ")
        if seen.setdefault(same, text) != text:
            return seen[same], text
    return None
