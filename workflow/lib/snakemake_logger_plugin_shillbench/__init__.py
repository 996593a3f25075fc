"""Snakemake's `--logger shillbench`: a progress bar, what the jobs print, and why any failed.

Snakemake imports this before it reads the Snakefile, which chooses the copy of shillbench to use.
So it imports nothing from there.
"""

import logging
import re
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase

FAILED = "\nThis job failed:\n"
"""What shillbench's jobs write to their log before the cause of a failure."""
REFITS_DONE = re.compile(r"Refits done: (\d+) of (\d+)\.")
"""What a long cell writes there as it goes."""
BAR = "{percentage:3.0f}%|{bar}| {desc}/{total} jobs, {elapsed} so far, {remaining} left"
SECONDS_BETWEEN_LINES = 30
"""Where the output is a file and not a terminal, the bar is a line now and then."""


class LogHandler(LogHandlerBase):  # type: ignore[misc]
    """In a dry run, or when asked for details, it also prints what Snakemake usually does."""

    writes_to_stream, writes_to_file = True, False
    has_formatter = needs_rulegraph = False

    @property
    def has_filter(self) -> bool:
        """Under --quiet, Snakemake's filter would drop the failures too."""
        return not self._is_verbose

    def __post_init__(self) -> None:
        asked = self.common_settings
        self._is_verbose = asked.dryrun or asked.verbose or asked.printshellcmds or asked.debug_dag
        self._bar: Any = None
        self._logs: dict[int, tuple[str, Path]] = {}
        """The title and the log of each running job."""
        self._done = 0
        self._shares: dict[Path, float] = {}
        """How far the long ones among them are, by their logs."""
        self._said: set[str] = set()
        self._errors: list[str] = []
        """Held back, as a failed job's own log tells the cause better."""
        self._if_idle: Callable[[], str] | None = None
        self._has_started = self._has_closed = self._has_failed = False
        self._over, self._interrupted = threading.Event(), threading.Event()
        threading.Thread(target=self._tick, daemon=True).start()
        with suppress(ValueError):  # Only the main thread may handle signals.
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                signal.signal(signal.SIGINT, self._interrupt)

    def emit(self, record: logging.LogRecord) -> None:
        facts: dict[str, Any] = record.__dict__
        if "if_idle" in facts:
            self._if_idle = facts["if_idle"]
            return
        if stream := facts.get("closing"):
            self._close_bar()
            self._has_closed, self._if_idle = True, None
            _print(record.getMessage(), stream)
            return
        self._has_started |= str(facts.get("event")) == "workflow_started"
        # Calls such as --dag and --report never start a run.
        if (self._is_verbose or not self._has_started) and (text := self.format(record)) not in (
            "",
            "None",
        ):
            _print(text, "stdout" if self.common_settings.stdout else "stderr")
        if self._has_started and not self.common_settings.dryrun:
            self._follow(str(facts.get("event")), facts, record)

    def close(self) -> None:
        if self._over.is_set():
            return
        self._over.set()
        if not self._has_closed:
            self._close_bar()
        is_idle = self._has_started and not (self._errors or self._interrupted.is_set())
        if is_idle and self._if_idle and not self.common_settings.dryrun:
            _print(self._if_idle() or "Nothing to be done.", "stdout")
        super().close()

    def _follow(self, event: str, facts: dict[str, Any], record: logging.LogRecord) -> None:
        match event:
            case "run_info":
                self._if_idle = None
                if not self._is_verbose and not self.common_settings.quiet:
                    self._open_bar(facts["stats"]["total"])
            case "progress" if self._bar is not None:
                self._done = facts["done"]
                self._move_bar()
            case "job_info" if facts["log"]:
                which = ", ".join(f"{name}={value}" for name, value in facts["wildcards"].items())
                title = facts["rule_name"] + (f" ({which})" if which else "")
                self._logs[facts["jobid"]] = title, Path(facts["log"][0])
            case "job_finished" if facts["job_id"] in self._logs:
                self._relay(self._logs.pop(facts["job_id"])[1], whole=True)
            case "job_error":
                self._job_failed(facts)
            case "group_error":
                self._group_failed(facts)
            case _ if record.levelno >= logging.ERROR:
                self._errors.append(record.getMessage())
            case _ if record.levelno >= logging.WARNING or record.module == "conda":
                if not self._is_verbose:
                    self._say(record.getMessage())

    def _interrupt(self, *arguments: Any) -> None:
        self._interrupted.set()
        signal.default_int_handler(*arguments)

    def _say(self, text: str) -> None:
        """Print above the bar, but not the same thing for each of a hundred cells."""
        if text.strip() and text not in self._said:
            from tqdm import tqdm  # Every call of Snakemake imports this plugin.

            self._said.add(text)
            tqdm.write(text, sys.stderr)

    def _open_bar(self, total: int) -> None:
        from tqdm import tqdm

        if sys.stderr.isatty():
            width = min(shutil.get_terminal_size().columns, 100)
            self._bar = tqdm(
                desc="0", total=total, bar_format=BAR, smoothing=0, ncols=width, nrows=24
            )
        else:
            self._bar = tqdm(
                desc="0", total=total, bar_format=BAR, smoothing=0, ncols=80, file=_Nowhere()
            )
            self._say(f"Running {total} jobs.")

    def _move_bar(self) -> None:
        self._bar.set_description_str(str(self._done), refresh=False)
        reached = min(self._done + sum(self._shares.values()), self._bar.total)
        self._bar.update(max(reached - self._bar.n, 0))

    def _close_bar(self) -> None:
        """And show the errors that no job's failure has explained."""
        if self._bar is not None:
            self._bar.close()
            self._bar = None
        if not (self._is_verbose or self._has_failed or self._interrupted.is_set()):
            for error in self._errors:
                self._say(error)

    def _tick(self) -> None:
        for second in count(1):
            if self._over.wait(1):
                return
            with self.lock:
                for _, log in self._logs.values():
                    self._relay(log, whole=False)
                if self._bar is not None:
                    self._move_bar()
                    self._bar.refresh()
                    if not sys.stderr.isatty() and second % SECONDS_BETWEEN_LINES == 0:
                        self._say(str(self._bar))

    def _relay(self, log: Path, whole: bool) -> None:
        # While a job runs, its last line may be half written.
        for line in _text(log).partition(FAILED)[0].split("\n")[: None if whole else -1]:
            if refits := REFITS_DONE.fullmatch(line):
                self._shares[log] = int(refits[1]) / (int(refits[2]) + 1)
            else:
                self._say(line)
        if whole:
            self._shares.pop(log, None)

    def _job_failed(self, facts: dict[str, Any]) -> None:
        if facts["jobid"] in self._logs and not self._was_ctrl_c(facts["jobid"]):
            title, log = self._logs.pop(facts["jobid"])
            self._relay(log, whole=True)
            cause = _text(log).partition(FAILED)[2]
            cause = cause or self._outside_cause(facts["rule_msg"], facts["log"][1:])
            self._report(title, cause)

    def _group_failed(self, facts: dict[str, Any]) -> None:
        """A batch fails as one, but only some of its jobs are to blame. Each is reported next."""
        members = [job["jobid"] for job in facts["job_error_info"] if job["jobid"] in self._logs]
        blameless = [job for job in members if FAILED not in _text(self._logs[job][1])]
        if members and blameless == members and not self._was_ctrl_c(members[0]):
            cause = self._outside_cause(None, facts["aux_logs"])
            self._report(f"a batch of {facts['groupid']}", cause)
        for job in blameless:
            del self._logs[job]

    def _was_ctrl_c(self, job: int) -> bool:
        """A job that Ctrl-C ends leaves no cause, and may be reported before our handler runs."""
        return self._interrupted.wait(0 if FAILED in _text(self._logs[job][1]) else 2)

    def _report(self, title: str, cause: str) -> None:
        self._has_failed = True
        self._errors.clear()
        self._say(f"shillbench: {title} failed:\n{cause.strip()}")

    def _outside_cause(self, message: str | None, cluster_logs: list[str]) -> str:
        """For a job that was stopped before it could write down why."""
        lines = [
            "It ended without a message. The system stops a job like that when memory runs out, "
            "and fewer --cores then help.",
            *filter(
                None, [message, *(error.strip().rpartition("\n")[2] for error in self._errors)]
            ),
        ]
        for log in cluster_logs:
            lines += [f"The end of {log}:", *_text(Path(log)).splitlines()[-15:]]
        return "\n".join(lines)


class _Nowhere:
    def write(self, text: str) -> None:
        """Takes the drawing of a bar that no one would see."""


def _print(text: str, stream: str) -> None:
    with suppress(BrokenPipeError):  # As in `snakemake -n | head`.
        print(text.rstrip(" "), file=getattr(sys, stream), flush=True)


def _text(log: Path) -> str:
    with suppress(OSError):
        return log.read_text(encoding="utf-8", errors="replace")
    return ""
