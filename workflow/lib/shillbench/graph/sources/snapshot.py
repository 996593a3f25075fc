"""An endpoint's answers on disk, so that it is asked about each entity only once."""

import gzip
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from time import monotonic
from urllib.parse import urlsplit

from rdflib import Graph

from shillbench.core.errors import InputError
from shillbench.core.locks import lock
from shillbench.core.withheld import shown_address
from shillbench.graph.sources.dumps import Dump
from shillbench.graph.sources.endpoint import Endpoint
from shillbench.graph.sources.sparql import spellings
from shillbench.graph.terms import Triple

PROGRESS_SECONDS = 60
WAIT_HOURS = 12
"""For another job that is fetching from the same endpoint, which may take hours."""


class Snapshot:
    """A folder with one N-Triples file for each whole answer. A first line says what was asked."""

    def __init__(self, endpoint: Endpoint, downloads: str, name: str) -> None:
        self.endpoint, self.address = endpoint, shown_address(endpoint.url)
        address = f"{urlsplit(endpoint.url).hostname}-{_digest(endpoint.url)[:8]}"
        self.folder = Path(downloads, "snapshots", address, name)
        # rdflib logs a traceback for each literal that Python has no value for, such as year -38.
        logging.getLogger("rdflib.term").setLevel(logging.ERROR)

    def about(self, subjects: set[str]) -> Iterator[Triple]:
        """The triples about the subjects, after fetching those that are not here yet."""
        wanted = {iri for subject in subjects for iri in spellings(subject)}
        if wanted.difference(*(answers := self._answers()).values()):
            self.folder.mkdir(parents=True, exist_ok=True)
            # Datasets that share an endpoint take turns, and each uses what the other has fetched.
            with self._lock():
                self._fetch(sorted(wanted.difference(*self._answers().values())))
                answers = self._answers()
        for path, asked in answers.items():
            if held := wanted.intersection(asked):
                yield from Dump(str(path), "endpoint").about(held)

    def _lock(self) -> AbstractContextManager[object]:
        try:
            return lock(self.folder.parent / ".lock", WAIT_HOURS * 3600).acquire()
        except TimeoutError:
            raise InputError(
                f"Another run has been fetching from {self.address} for {WAIT_HOURS} hours. "
                "Wait for it or stop it, and run again."
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.folder.parent} cannot be locked: {error.strerror}. "
                "Set `downloads` to a folder that you can write to, where flock works."
            ) from None

    def _fetch(self, subjects: list[str]) -> None:
        left, told = len(subjects), monotonic()
        for asked, graph in self.endpoint.answers(subjects):
            self._keep(asked, graph)
            left -= len(asked)
            if monotonic() - told > PROGRESS_SECONDS:
                print(f"{self.address}: {left:,} entities to go in this hop.", file=sys.stderr)
                told = monotonic()

    def _keep(self, asked: list[str], graph: Graph) -> None:
        when = datetime.now(UTC).isoformat(timespec="seconds")
        about = json.dumps({"endpoint": self.address, "time": when, "asked": asked})
        text = f"# {about}\n".encode() + graph.serialize(format="nt", encoding="utf-8")
        partial = self.folder / ".partial"
        with partial.open("wb") as file:
            file.write(gzip.compress(text, compresslevel=6))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.folder / f"{_digest(asked)[:24]}.nt.gz")

    def _answers(self) -> dict[Path, list[str]]:
        return {path: _asked(path) for path in sorted(self.folder.glob("[!.]*.nt.gz"))}


def _asked(path: Path) -> list[str]:
    try:
        with gzip.open(path) as file:
            return list(json.loads(file.readline().removeprefix(b"#"))["asked"])
    except (gzip.BadGzipFile, EOFError, ValueError, KeyError):
        raise InputError(f"{path} is damaged. Delete it, and it is fetched again.") from None


def _digest(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()
