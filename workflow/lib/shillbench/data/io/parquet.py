"""Ratings in a Parquet file."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shillbench.core.errors import InputError
from shillbench.data.io.compressed import open_bytes, reading
from shillbench.data.io.delimited import FIRST_ROWS
from shillbench.data.io.lines import PADDING, require_row_limit
from shillbench.data.io.roles import find_roles
from shillbench.data.settings import RatingsSource

MAGIC = b"PAR1"
MAX_UNPACKED_BYTES = 2**30


@dataclass(frozen=True)
class ParquetFile:
    """An open Parquet file, with the position of the column of each role."""

    path: str
    roles: dict[str, int]
    header: list[str]
    file: pq.ParquetFile
    title_lines: int = 0

    @classmethod
    def open(cls, path: str, source: RatingsSource) -> Self:
        try:
            with reading(path), open(path, "rb") as raw:
                # In ratings.parquet.gz, the suffix often names the compression inside the file.
                file = pq.ParquetFile(path if raw.read(4) == MAGIC else _unpacked(path))
        except pa.ArrowException as error:
            raise InputError(f"{path}: it cannot be read as Parquet: {error}") from None
        require_row_limit(path, file.metadata.num_rows)
        header = file.schema_arrow.names
        numeric = [
            n
            for n, kind in enumerate(file.schema_arrow.types)
            if pa.types.is_integer(kind) or pa.types.is_floating(kind)
            if not header[n].startswith("__index_level_")
        ]
        return cls(path, find_roles(path, header, len(header), numeric, source), header, file)

    def read(self) -> dict[str, pa.ChunkedArray]:
        """Each role's column as text, so that 42 is the id that it is in CSV, and 0.1 stays 0.1."""
        columns = {}
        for role, column in self.roles.items():
            name = self.header[column]
            with self._reading(f"column {name!r} cannot be read as {role}s"):
                values = self.file.read([name], use_threads=False)[0]
                # pandas stores integers as floats in a column that has a missing value.
                if role in ("user", "item") and pa.types.is_floating(values.type):
                    values = values.cast(pa.int64())
                columns[role] = values.cast(pa.string()).fill_null("")
        return columns

    def sample(self) -> list[list[str]]:
        """The first rows, with only the cells that have a role."""
        names = [self.header[column] for column in self.roles.values()]
        with self._reading("its first rows cannot be read"):
            batch = next(self.file.iter_batches(FIRST_ROWS, columns=names, use_threads=False), None)
        rows = batch.to_pylist() if batch else []
        return [["" if row.get(n) is None else str(row[n]) for n in self.header] for row in rows]

    def locate(self, role: str, text: str) -> str:
        """The file and the first row in which a role has this value, for a message."""
        row = pc.index(pc.utf8_trim(self.read()[role], PADDING), text).as_py()
        return f"{self.path}, row {row + 1}"

    @contextmanager
    def _reading(self, failure: str) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(f"{self.path}: {failure}: {error}.") from None


def _unpacked(path: str) -> pa.Buffer:
    """Parquet needs random access, so a compressed file is unpacked to a temporary one."""
    with open_bytes(path) as packed, TemporaryFile() as file:
        if (block := packed.read(len(MAGIC))) != MAGIC:
            raise pa.ArrowInvalid("it does not start as a Parquet file does.")
        while block:
            file.write(block)
            if file.tell() > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path}: unpacked, it passes the limit of {MAX_UNPACKED_BYTES >> 30} GiB for "
                    "compressed Parquet. Unpack it yourself, or use a sample."
                )
            block = packed.read(1 << 20)
        file.flush()
        return pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
