"""Text in LaTeX: how it is escaped, how wide it is, and where its lines break."""

import re
import unicodedata
from functools import cache

from shillbench.report.wording import MINUS, MISSING

_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "#%&_{}"},
    # In text, this one would come from a bitmap font.
    "$": r"$\$$",
    # These would open or close a command's options.
    **{sign: f"{{{sign}}}" for sign in "[*]"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    '"': r"\texttt{\char34}",
    MINUS: "$-$",
    MISSING: "--",
    "\N{NO-BREAK SPACE}": "~",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "“": "``",
    "”": "''",
    "±": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "\N{ASTERISK OPERATOR}": r"$\ast$",
    "†": r"$\dagger$",
    "△": r"$\bigtriangleup$",
    "▽": r"$\bigtriangledown$",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_WIDTHS = {
    **dict.fromkeys("il.,'![]|", 2.5),
    **dict.fromkeys("fjrst()_-:; \N{NO-BREAK SPACE}", 3.5),
    **dict.fromkeys(f"0123456789cez{MISSING}", 4.3),
    **dict.fromkeys("abdghknopquvxy", 4.9),
    **dict.fromkeys("MW", 8.8),
}
"""Upper bounds in points, for Computer Modern at 8 points."""
_OTHER_WIDTH = 7.6


@cache
def escape(text: str) -> str:
    """ASCII that LaTeX prints as the text. A sign that pdflatex lacks becomes its code point."""
    # Two hyphens in a row would be set as a dash.
    return "{}".join(
        "".join(_ESCAPES.get(sign) or _accented(sign) or sign for sign in piece)
        for piece in re.split(f"(?<=[-{MISSING}])(?=[-{MISSING}])", _printable(text))
    )


@cache
def width(text: str) -> float:
    """The most points that the text takes in a table."""
    return sum(_WIDTHS.get(sign, _OTHER_WIDTH) for sign in _printable(text))


def wrap(text: str, limit: float) -> list[str]:
    """Lines within `limit` points, broken at spaces and underscores, or else within a word."""
    text = _printable(text)
    if width(text) <= limit:
        return [text]
    lines = [""]
    for word in re.findall(r"[^ _]*[ _]|[^ _]+", text):
        for piece in word if width(word.rstrip()) > limit else [word]:
            if lines[-1] and width((lines[-1] + piece).rstrip()) > limit:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _printable(text: str) -> str:
    return text if text.isascii() and text.isprintable() else "".join(map(_stand_in, text))


def _stand_in(sign: str) -> str:
    if sign in _ESCAPES or " " <= sign <= "~" or _accented(sign):
        return sign
    return " " if sign.isspace() else f"[U+{ord(sign):04X}]"


def _accented(sign: str) -> str:
    """The command for a Latin letter with one accent, or nothing."""
    letter, *accents = list(unicodedata.normalize("NFD", sign))
    is_known = letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS
    return f"\\{_ACCENTS[accents[0]]}{{{letter}}}" if is_known else ""
