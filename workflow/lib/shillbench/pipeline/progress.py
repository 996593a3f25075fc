"""Keep the refits that a long cell has finished, so that it goes on from there after a kill."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from time import monotonic
from typing import Any

import numpy as np

from shillbench.pipeline.job import Job
from shillbench.core.storage import Columns
from shillbench.evaluation.cell import Refits
from shillbench.evaluation.stopwatch import timed
from shillbench.pipeline import receipts

SECONDS_BETWEEN_WRITES = 2.0
"""So a cell of short refits loses at most this much, and a short cell writes nothing."""
DONE = "Refits done: {} of {}."
"""A line in the job's log, by which the logger plugin moves the progress bar."""


class Progress:
    """A file of JSON lines. Each holds some refits' figures, and the state that those rest on."""

    def __init__(self, job: Job, is_shown: bool = True) -> None:
        self._job, self._path = job, receipts.progress_path(job.spec).absolute()
        self.seconds = 0.0
        """The processor time of the refits so far, whichever run made them."""
        lines = self._lines()
        if not job.adopt([line["state"] for line in lines]):
            lines = []
        self._path.unlink(missing_ok=True)  # Its last line may be half written.
        self._append(lines)
        self._kept = (refit for line in lines for refit in line["refits"])
        self._waiting: list[dict[str, Any]] = []
        self._written, self._is_shown = monotonic(), is_shown

    def resume(self, count: int, refits: Refits) -> Iterator[Columns]:
        """The figures of a job's next `count` refits, of which only the missing are made."""
        is_shown, self._is_shown = self._is_shown, False  # The bar follows the first call alone.
        kept = list(islice(self._kept, count))
        for refit in kept:
            self.seconds += refit["seconds"]
            yield {name: np.array(values) for name, values in refit["figures"].items()}
        missing = refits(len(kept))
        for done in range(len(kept) + 1, count + 1):
            with timed() as watch:
                figures = next(missing)
            self.seconds += watch.seconds
            plain = {name: column.tolist() for name, column in figures.items()}
            self._waiting.append({"seconds": watch.seconds, "figures": plain})
            if monotonic() - self._written >= SECONDS_BETWEEN_WRITES:
                self._append([{"state": self._job.state(), "refits": self._waiting}])
                self._waiting, self._written = [], monotonic()
                if is_shown:
                    print(DONE.format(done, count))
            yield figures

    def _lines(self) -> list[dict[str, Any]]:
        lines = []
        with suppress(FileNotFoundError, ValueError), self._path.open("rb") as file:
            for line in file:
                lines.append(json.loads(line))
        return lines

    def _append(self, lines: list[dict[str, Any]]) -> None:
        if lines:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8") as file:
                file.writelines(f"{json.dumps(line)}\n" for line in lines)
