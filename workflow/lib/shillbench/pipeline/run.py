"""The hooks around a run: the lock on its results, and the summary at its end."""

import shutil
from pathlib import Path

from filelock import BaseFileLock
from snakemake.logging import logger

from shillbench.core.errors import InputError
from shillbench.core.locks import lock
from shillbench.pipeline import receipts
from shillbench.pipeline.digests import signature
from shillbench.pipeline.launch import Launch, plain_errors
from shillbench.pipeline.ownership import claim
from shillbench.pipeline.reruns import Reruns

_NOT_IN_TABLES = ("report", "chart_library", "feature_table-", "graph_coverage-")

_held: dict[Path, BaseFileLock] = {}
"""A module's Snakefile is read once for each `use rule`, and must not wait for itself."""


class Run:
    """One call of Snakemake. Messages go through its logger, which keeps them in order."""

    def __init__(self, launch: Launch, reruns: Reruns) -> None:
        self._launch, self._layout, self._reruns = launch, launch.plan.layout, reruns
        self._results = Path(self._layout.results)
        self._cells = len(launch.plan.cells)
        self._refusal: InputError | None = None
        self._tables_before: list[int] | None = None
        if not launch.is_main_process:
            return
        for line in launch.plan.left_out_lines():
            logger.warning(line)
        # No hook runs when there is nothing to do, so the logger plugin gives the summary then.
        logger.info(f"Cells in the sweep: {self._cells:,}.", extra={"if_idle": self._summary})
        if launch.is_dry_run:
            return
        if launch.is_module:
            self.start()
        elif Path(self._layout.cache).exists():
            try:
                self._lock()  # Before the receipts are read, so that no other run changes them.
            except InputError as refusal:  # It matters only if this call is to run any job.
                self._refusal = refusal

    @plain_errors()
    def start(self) -> None:
        """For `onstart`."""
        if self._refusal:
            raise self._refusal
        claim(self._layout.cache)
        self._lock()
        shutil.rmtree(f"{self._layout.cache}/partial", ignore_errors=True)
        self._reruns.announce()
        self._tables_before = self._tables_receipt()
        self._launch.fork_local_jobs()

    @plain_errors()
    def succeed(self) -> None:
        """For `onsuccess`. Tables that rest on a job which is out of date by now fail the run."""
        out_of_date = self._reruns.out_of_date()
        if self._tables_receipt() != self._tables_before:
            if sum(name.startswith("cell-") for name in self._reruns.specs) < self._cells:
                raise InputError("Snakemake made the tables without checking the cells. Run again.")
            for name, rerun in out_of_date.items():
                if not name.startswith(_NOT_IN_TABLES):
                    cause = f"{rerun.file} changed during the run" if rerun.file else rerun.reason
                    raise InputError(f"The job {name} is out of date: {cause}. Run again.")
        if not out_of_date and (summary := self._summary()):
            logger.info(summary, extra={"closing": "stdout"})
        else:
            logger.info(f"Done. {self._leftovers(out_of_date)}", extra={"closing": "stderr"})

    def fail(self) -> None:
        """For `onerror`."""
        words = "The run did not finish. Running it again keeps the jobs that did."
        leftovers = self._leftovers(self._reruns.out_of_date())
        logger.warning(f"{words} {leftovers}", extra={"closing": "stderr"})

    def _summary(self) -> str:
        from shillbench.report.closing import closing_text

        return closing_text(self._results) if "report" in self._reruns.specs else ""

    def _leftovers(self, out_of_date: dict[str, receipts.Rerun]) -> str:
        """A warning about the final results that this run has not brought up to date."""
        is_old = {
            "tables": any(not name.startswith(_NOT_IN_TABLES) for name in out_of_date),
            "report": bool(out_of_date),
        }
        old = [
            job
            for job, file in (("tables", "summary.tsv"), ("report", "report.html"))
            if (self._results / file).exists() and (is_old[job] or job not in self._reruns.specs)
        ]
        verb = "is" if old == ["report"] else "are"
        where = f"in {self._results}/ {verb} from an earlier run."
        return f"The {' and the '.join(old)} {where}" if old else ""

    def _tables_receipt(self) -> list[int] | None:
        spec = self._reruns.specs.get("tables")
        return signature(receipts.path_of(spec)) if spec else None

    def _lock(self) -> None:
        """The system releases the lock however the process ends, so nothing is ever to unlock."""
        path = Path(self._layout.cache, "lock").resolve()
        try:
            _held.setdefault(path, lock(path, seconds=0)).acquire()
        except TimeoutError:
            raise InputError(
                f"Another run is using {self._results}. "
                "Wait for it, or set `results` to another folder."
            ) from None
        except OSError as error:
            raise InputError(
                f"{self._results} cannot be locked: {error.strerror or error}. "
                "Set `results` to a folder that you can write to, where flock works."
            ) from None
