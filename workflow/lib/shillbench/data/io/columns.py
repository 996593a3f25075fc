"""Read the columns of a ratings file in text.

The `csv` module defines how a table is read, in `TextTable.rows`. Arrow's parser is several times
faster, but it cannot read rows of unequal length or padded quotes, nor notice a stray quote. So it
is a shortcut for regular files, and gives up on any other.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from shillbench.data.io.compressed import reading
from shillbench.data.io.delimited import TextTable
from shillbench.data.io.lines import (
    PADDING,
    Row,
    cell,
    open_text,
    read_lines,
    require_row_limit,
    split,
)

BLOCK_BYTES = 1 << 22
BLOCK_ROWS = 1 << 14

Block = dict[int, pa.Array]
"""Some rows, as one array of text for each column's position."""


def read_columns(
    path: str, roles: dict[str, int], rows: Iterator[Row], table: TextTable | None
) -> dict[str, pa.ChunkedArray]:
    """The text of each role's column. `rows` are read only if Arrow cannot read the `table`."""

    def joined(blocks: Iterator[Block]) -> dict[str, pa.ChunkedArray]:
        kept, count = [], 0
        for block in blocks:
            require_row_limit(path, count := count + len(block[min(roles.values())]))
            kept.append({role: block[column] for role, column in roles.items()})
        return {role: pa.chunked_array([block[role] for block in kept], "string") for role in roles}

    if table:
        with suppress(pa.ArrowInvalid):
            return joined(_arrow_blocks(table))
    return joined(_row_blocks(rows, roles.values()))


def _row_blocks(rows: Iterator[Row], columns: Collection[int]) -> Iterator[Block]:
    while block := [cells for _, cells in islice(rows, BLOCK_ROWS)]:
        yield {n: pa.array([cell(row, n) for row in block], pa.string()) for n in columns}


def _arrow_blocks(table: TextTable) -> Iterator[Block]:
    """The same rows as `table.rows`. Raises `ArrowInvalid` wherever they might differ."""
    lines = islice(read_lines(table.path, table.dialect), table.skip_lines, None)
    width = len(next(split(lines, table.delimiter, table.dialect.quoted)))
    # Arrow splits at one character, so `::` makes an empty column between any two.
    step = len(table.delimiter)
    names = [str(n) for n in range(step * (width - 1) + 1)]
    types = {name: pa.null() if n % step else pa.string() for n, name in enumerate(names)}
    blank = PADDING + table.delimiter * (step == 1)
    with reading(table.path), open_text(table.path) as stream:
        for batch in csv.open_csv(
            stream,
            csv.ReadOptions(
                use_threads=False,
                block_size=BLOCK_BYTES,
                skip_rows=table.skip_lines,
                column_names=names,
                encoding=table.dialect.codec(),
            ),
            csv.ParseOptions(
                delimiter=table.delimiter[0],
                quote_char='"' if table.dialect.quoted and step == 1 else False,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(blank) else "skip",
            ),
            csv.ConvertOptions(column_types=types, null_values=[""]),
        ):
            trimmed = [_trimmed(cells) for cells in batch.columns[::step]]
            yield dict(enumerate(_cropped(table, trimmed)))


def _trimmed(cells: pa.Array) -> pa.Array:
    # One search of a column's bytes is ten times faster than one of each cell.
    content = bytes(cells.buffers()[2] or b"")
    if b"\n" in content or b"\r" in content:
        raise pa.ArrowInvalid("a stray quote may have joined several rows")
    if b' "' in content and pc.any(pc.match_substring_regex(cells, '^ +"')).as_py():
        raise pa.ArrowInvalid("Arrow takes a quote that follows padding for plain text")
    is_padded = any(character.encode()[0] in content for character in PADDING)
    return pc.utf8_trim(cells, PADDING) if is_padded else cells


def _cropped(table: TextTable, block: list[pa.Array]) -> list[pa.Array]:
    """The table's own columns, without blank rows and repeated headers."""
    if table.delimiter == " " and any(pc.any(pc.equal(cells, "")).as_py() for cells in block):
        raise pa.ArrowInvalid("Arrow takes a run of spaces for empty cells")
    end = table.left_margin + table.width
    block += [pa.repeat("", len(block[0]))] * (end - len(block))
    outside = block[: table.left_margin] + block[end:]
    if any(pc.any(pc.not_equal(cells, "")).as_py() for cells in outside):
        raise pa.ArrowInvalid("a cell lies outside the columns")
    block = block[table.left_margin : end]
    for unwanted in filter(None, ([""] * table.width, table.header)):
        same = True
        for cells, text in zip(block, unwanted, strict=True):
            same = pc.and_(same, pc.equal(cells, text))
        if pc.any(same).as_py():
            block = [cells.filter(pc.invert(same)) for cells in block]
    return block
