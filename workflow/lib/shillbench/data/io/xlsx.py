"""The table in an Excel workbook, as tab-separated text."""

import csv
import io
import os
import zipfile
from datetime import date
from functools import lru_cache

from shillbench.core.errors import InputError
from shillbench.data.io.compressed import open_bytes, reading

MAX_UNPACKED_BYTES = 2**30
EXACT = 1e15
"""A spreadsheet keeps 15 digits, so a larger number has been rounded."""


def sheet_text(path: str) -> bytes:
    """The one sheet that holds anything, in UTF-8. Its line numbers are the sheet's rows."""
    with reading(path):
        status = os.stat(path)
        return _converted(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=2)
def _converted(path: str, *version: int) -> bytes:
    from python_calamine import CalamineError, CalamineWorkbook

    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read(MAX_UNPACKED_BYTES))
    if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: unpacked, it passes the limit of {MAX_UNPACKED_BYTES >> 30} GiB for a "
            "workbook. Save the table as CSV."
        )
    content.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(content)
        every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = [sheet for sheet in every if sheet.height]
    except CalamineError as error:
        raise InputError(f"{path}: it cannot be read as a workbook: {error}.") from None
    if len(sheets) > 1:
        raise InputError(
            f"{path}: the sheets {' and '.join(repr(sheet.name) for sheet in sheets)} each hold "
            "something. Save the one that is meant as a file of its own."
        )
    text = io.StringIO()
    for sheet in sheets:
        rows = sheet.to_python(skip_empty_area=False)
        csv.writer(text, "excel-tab").writerows(map(_text, row) for row in rows)
    return text.getvalue().encode()


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < EXACT else f"{value:.14E}"
    return value.isoformat() if isinstance(value, date) else str(value)
