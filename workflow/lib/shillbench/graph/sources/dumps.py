"""RDF files, streamed: a pass keeps only the triples about the subjects that it is given."""

import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any, cast
from xml.parsers import expat

from pyoxigraph import BlankNode, NamedNode, Quad, RdfFormat, parse

from shillbench.core.errors import InputError
from shillbench.data.io.compressed import format_of, open_bytes, reading
from shillbench.graph.terms import Triple, identity

FORMATS = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
}
BLOCK_BYTES = 1 << 16
NAMED_LINES = 10
BASE = "file:///"
"""Relative IRIs resolve against this, and not against the file, which may be moved."""
_ONLY_TURTLE = re.compile(rb"^[ \t]*@?(prefix|base)\b|[;,][ \t\r]*$", re.IGNORECASE | re.MULTILINE)
_STATEMENT = re.compile(rb"^[ \t]*[^#\s]", re.MULTILINE)


@dataclass
class Dump:
    """One RDF file. `scope` keeps its blank nodes apart from other files'."""

    path: str
    scope: str
    unreadable: int = 0
    """How many lines the last pass had to skip."""
    examples: list[str] = field(default_factory=list)
    _blanks_taken: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if (suffix := format_of(self.path)) not in FORMATS:
            raise InputError(
                f"{self.path}: the name does not tell the graph's format. End it in "
                f"{', '.join(FORMATS)} or .kg, before any ending for compression."
            )
        self.format = FORMATS[suffix]
        if self.format == RdfFormat.RDF_XML:
            self._require_whole_xml()

    def about(self, subjects: set[str]) -> list[Triple]:
        """One pass over the file."""
        wanted = set(map(identity, subjects))
        with self._opened() as file:
            if self.format in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS):
                return self._select(chain.from_iterable(self._blocks(file)), wanted)
            try:
                return self._nested(file, wanted)
            except SyntaxError as error:
                self._read_by_line(error)
        return self.about(subjects)

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with reading(self.path), BufferedReader(cast(Any, open_bytes(self.path))) as file:
            if file.peek().startswith(BOM_UTF8):
                file.read(len(BOM_UTF8))
            yield file

    def _require_whole_xml(self) -> None:
        """pyoxigraph takes a file that breaks off between two tags for a whole one."""
        with self._opened() as file:
            try:
                expat.ParserCreate().ParseFile(file)
            except expat.ExpatError as error:
                raise InputError(
                    f"{self.path}: it is not XML, or not the whole file: {error}. "
                    "If it is Turtle, end its name in .ttl."
                ) from None

    def _select(self, quads: Iterable[Quad], wanted: set[str]) -> list[Triple]:
        triples, last, subject, keep = [], None, "", False
        for quad in quads:
            if (node := quad.subject) != last:
                last, subject = node, self._text(node)
                keep = identity(subject) in wanted
            if keep:
                triples.append((subject, sys.intern(quad.predicate.value), self._text(quad.object)))
        return triples

    def _text(self, node: Any) -> str:
        if isinstance(node, NamedNode):
            return node.value
        return f"_:{self.scope}.{node.value}" if isinstance(node, BlankNode) else str(node)

    def _nested(self, file: IO[bytes], wanted: set[str]) -> list[Triple]:
        """Each parse names `[ ... ]` anew, so what blank objects say is taken in the same pass."""
        with TemporaryFile() as spool:

            def named(quads: Iterable[Quad]) -> Iterator[Quad]:
                for quad in quads:
                    if isinstance(quad.subject, BlankNode):
                        spool.write(f"{quad.triple} .\n".encode())
                    else:
                        yield quad

            triples = self._select(
                named(parse(file, self.format, base_iri=BASE, lenient=True)), wanted
            )
            spool.seek(0)
            blanks = {value for _, _, value in triples if value.startswith("_:")}
            blanks -= self._blanks_taken
            self._blanks_taken |= blanks
            return triples + self._select(parse(spool, RdfFormat.N_TRIPLES, lenient=True), blanks)

    def _read_by_line(self, error: SyntaxError) -> None:
        """Past a fault nobody can tell where Turtle goes on, unless it has one triple a line."""
        with self._opened() as file:
            start = file.read(BLOCK_BYTES)
        if self.format != RdfFormat.TURTLE or _ONLY_TURTLE.search(start):
            raise InputError(f"{self.path}: {error.msg}. Mend that statement.") from None
        self.format = RdfFormat.N_TRIPLES

    def _blocks(self, file: IO[bytes]) -> Iterator[list[Quad]]:
        """Left alone, the parser would let an unclosed quote swallow the lines after it."""
        self.unreadable, self.examples, line, read = 0, [], 1, 0
        while block := file.read(BLOCK_BYTES) + file.readline():
            count = block.count(b"\n")
            try:
                quads = list(parse(block, self.format, lenient=True))
            except SyntaxError:
                quads = []
            if not quads or (len(quads) != count and len(quads) != len(_STATEMENT.findall(block))):
                quads = list(self._singly(block, line))
            line, read = line + count, read + len(quads)
            if self.unreadable > max(read, 1000):
                break
            yield quads
        if self.unreadable > read:
            raise InputError(
                f"{self.path}: most lines are not {self.format.name}, so the file's name may give "
                f"the wrong format. {self.examples[0]}."
            )

    def _singly(self, block: bytes, first: int) -> Iterator[Quad]:
        for number, line in enumerate(block.splitlines(), first):
            try:
                # Files that were joined have a byte-order mark in the middle.
                yield from list(parse(line.removeprefix(BOM_UTF8), self.format, lenient=True))
            except SyntaxError as error:
                self.unreadable += 1
                if len(self.examples) < NAMED_LINES:
                    cause = error.msg.partition(": ")[2]
                    self.examples.append(f"{self.path}, line {number}: {cause}")
