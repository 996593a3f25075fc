"""Stream RDF files. Each pass keeps only the triples about the given subjects."""

import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedReader, TextIOWrapper
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any, cast
from xml.parsers import expat

from pyoxigraph import BlankNode, NamedNode, Quad, RdfFormat, parse

from shillbench.core.errors import InputError
from shillbench.data.io.compressed import format_of, open_bytes, reading
from shillbench.graph.settings import TABLES
from shillbench.graph.terms import Triple, canonical

FORMATS = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
}
BLOCK_BYTES = 1 << 16
MAX_TRIPLE_BYTES = 16 << 20
"""The most text that one triple may take. pyoxigraph has the same limit for one term."""
MAX_EXAMPLES = 10
"""How many unreadable lines are listed."""
BASE = "file:///"
"""Relative IRIs resolve against this, and not against the file, which may be moved."""
_ONLY_TURTLE = re.compile(rb"^[ \t]*@?(prefix|base)\b|[;,][ \t\r]*$", re.IGNORECASE | re.MULTILINE)
_STATEMENT = re.compile(rb"^[ \t]*[^#\s]", re.MULTILINE)


@dataclass
class Dump:
    """One RDF file. `scope` prefixes its blank nodes, so that they differ from other files'."""

    path: str
    scope: str
    unreadable: int = 0
    """How many lines the last pass had to skip."""
    examples: list[str] = field(default_factory=list)
    _seen_blanks: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if (suffix := format_of(self.path)) not in FORMATS:
            raise InputError(
                f"{self.path}: the name does not tell the graph's format. End it in "
                f"{', '.join(FORMATS)} or, for a table of triples, {', '.join(TABLES)}, before any "
                "ending for compression."
            )
        self.format = FORMATS[suffix]
        if self.format == RdfFormat.RDF_XML:
            self._require_well_formed_xml()

    def about(self, subjects: set[str]) -> list[Triple]:
        """The triples about these subjects, from one pass over the file."""
        wanted = set(map(canonical, subjects))
        with self._opened() as file:
            if self.format in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS):
                return self._select(chain.from_iterable(self._parse_blocks(file)), wanted)
            try:
                return self._select_nested(file, wanted)
            except SyntaxError as error:
                self._switch_to_ntriples(error)
        return self.about(subjects)

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with reading(self.path), BufferedReader(cast(Any, open_bytes(self.path))) as file:
            if file.peek().startswith(BOM_UTF8):
                file.read(len(BOM_UTF8))
            try:
                yield file
            except MemoryError as error:
                if "buffer" not in str(error):  # How pyoxigraph reports a term over its limit.
                    raise
                raise _too_long(self.path) from None

    def _require_well_formed_xml(self) -> None:
        """pyoxigraph accepts a file that is cut off between two tags, and text of any length."""
        parser, pending = expat.ParserCreate(), 0

        def element_ended(name: str) -> None:
            nonlocal pending
            pending = 0

        parser.EndElementHandler = element_ended
        with self._opened() as file:
            try:
                # Large blocks, because expat scans an unfinished tag again with each one.
                while block := file.read(16 * BLOCK_BYTES):
                    pending += len(block)
                    parser.Parse(block)
                    if pending > MAX_TRIPLE_BYTES:
                        raise _too_long(f"{self.path}, line {parser.CurrentLineNumber}")
                parser.Parse(b"", True)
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
                keep = canonical(subject) in wanted
            if keep:
                triples.append((subject, sys.intern(quad.predicate.value), self._text(quad.object)))
        return triples

    def _text(self, node: Any) -> str:
        if isinstance(node, NamedNode):
            return node.value
        return f"_:{self.scope}.{node.value}" if isinstance(node, BlankNode) else str(node)

    def _select_nested(self, file: IO[bytes], wanted: set[str]) -> list[Triple]:
        """Also return the triples about blank objects: the next parse would label them anew."""
        stream = _LimitedStream(self.path, file)
        with TemporaryFile() as spool:

            def with_iri_subject() -> Iterator[Quad]:
                for quad in parse(cast(Any, stream), self.format, base_iri=BASE, lenient=True):
                    stream.pending = 0
                    if isinstance(quad.subject, BlankNode):
                        spool.write(f"{quad.triple} .\n".encode())
                    else:
                        yield quad

            triples = self._select(with_iri_subject(), wanted)
            spool.seek(0)
            blanks = {value for _, _, value in triples if value.startswith("_:")}
            blanks -= self._seen_blanks
            self._seen_blanks |= blanks
            return triples + self._select(parse(spool, RdfFormat.N_TRIPLES, lenient=True), blanks)

    def _switch_to_ntriples(self, error: SyntaxError) -> None:
        """Parsing can resume after a syntax error only if the Turtle has one triple a line."""
        with self._opened() as file:
            start = file.read(BLOCK_BYTES)
        if self.format != RdfFormat.TURTLE or _ONLY_TURTLE.search(start):
            raise InputError(f"{self.path}: {error.msg}. Fix that statement.") from None
        self.format = RdfFormat.N_TRIPLES

    def _parse_blocks(self, file: IO[bytes]) -> Iterator[list[Quad]]:
        """Parse a block again line by line if it gives fewer triples than it has statements.

        Otherwise an unclosed quote would hide the lines after it.
        """
        self.unreadable, self.examples, line, read = 0, [], 1, 0
        # Latin-1 maps bytes to characters one to one, and text mode knows all three line endings.
        text = TextIOWrapper(file, "latin-1", newline="")
        while block := text.read(BLOCK_BYTES).encode("latin-1"):
            block += (rest := text.readline(MAX_TRIPLE_BYTES).encode("latin-1"))
            count = len(block.splitlines())
            if len(rest) == MAX_TRIPLE_BYTES:
                raise _too_long(f"{self.path}, line {line + count - 1}")
            try:
                quads = list(parse(block, self.format, lenient=True))
            except SyntaxError:
                quads = []
            if not quads or (len(quads) != count and len(quads) != len(_STATEMENT.findall(block))):
                quads = list(self._parse_lines(block, line))
            line, read = line + count, read + len(quads)
            if self.unreadable > max(read, 1000):
                break
            yield quads
        if self.unreadable > read:
            raise InputError(
                f"{self.path}: most lines are not {self.format.name}, so the file's name may give "
                f"the wrong format. {self.examples[0]}."
            )

    def _parse_lines(self, block: bytes, first: int) -> Iterator[Quad]:
        for number, line in enumerate(block.splitlines(), first):
            try:
                # Concatenated files have a byte-order mark in the middle.
                yield from list(parse(line.removeprefix(BOM_UTF8), self.format, lenient=True))
            except SyntaxError as error:
                self.unreadable += 1
                if len(self.examples) < MAX_EXAMPLES:
                    cause = error.msg.partition(": ")[2]
                    self.examples.append(f"{self.path}, line {number}: {cause}")


@dataclass
class _LimitedStream:
    """A parser's input, which fails when a line goes on for too long without a triple."""

    path: str
    file: IO[bytes]
    pending: int = 0
    """Bytes read since the last line break or triple. The caller resets it at each triple."""

    def read(self, size: int) -> bytes:
        if self.pending > MAX_TRIPLE_BYTES:
            raise _too_long(self.path)
        data = self.file.read(size)
        self.pending = 0 if b"\n" in data else self.pending + len(data)
        return data


def _too_long(where: str) -> InputError:
    return InputError(
        f"{where}: no triple ends within the limit of {MAX_TRIPLE_BYTES >> 20} MiB. Check that "
        "the file is RDF in the format that its name gives, or remove that statement."
    )
