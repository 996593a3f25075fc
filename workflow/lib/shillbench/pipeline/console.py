"""What a run shows: one progress bar, what the jobs print, and why any of them failed."""

import logging
import re
import shutil
import sys
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tqdm import tqdm

from shillbench.pipeline.job import FAILED

BAR = "{percentage:3.0f}%|{bar}| {n}/{total} jobs, {elapsed} so far, {remaining} left"
SECONDS_BETWEEN_LINES = 30
"""Where the output is a file and not a terminal, the bar is a line now and then."""
_INTERRUPTED = re.compile("SIGINT|status 130")
_NOISE = re.compile("Exiting because a job execution failed|Building DAG|Incomplete files")


class Console(logging.Handler):
    """Turns the events that Snakemake logs into the little that a user needs to read."""

    def __init__(self, bar: bool, warnings: bool) -> None:
        super().__init__()
        self._wants_bar, self._wants_warnings = bar, warnings
        self._bar: Any = None
        self._logs: dict[int, tuple[str, Path]] = {}
        """The title and the log of each running job."""
        self._said: set[str] = set()
        self._exit_status = ""
        self.lock = self._turn = threading.RLock()
        self._over = threading.Event()
        threading.Thread(target=self._tick, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        facts: dict[str, Any] = record.__dict__
        match str(facts.get("event")):
            case "run_info" if self._wants_bar:
                self._open_bar(facts["stats"]["total"])
            case "progress" if self._bar is not None:
                self._bar.update(facts["done"] - self._bar.n)
            case "job_info" if facts["log"]:
                self._started(facts)
            case "job_finished" if facts["job_id"] in self._logs:
                self._relay(self._logs.pop(facts["job_id"])[1], whole=True)
            case "job_error":
                self._job_failed(facts)
            case "group_error":
                self._group_failed(facts)
            case "error" if "CalledProcessError" in record.getMessage():
                found = re.search("(returned non-zero|died with).*", record.getMessage())
                self._exit_status = f"It {found[0]}" if found else ""
            case _ if record.levelno >= logging.WARNING or record.module == "conda":
                if self._wants_warnings and not _NOISE.match(record.getMessage()):
                    self.say(record.getMessage())

    def say(self, text: str) -> None:
        """Print above the bar, but not the same thing for each of a hundred cells."""
        if text.strip() and text not in self._said:
            self._said.add(text)
            tqdm.write(text, sys.stderr)

    def close(self) -> None:
        self._over.set()
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _open_bar(self, total: int) -> None:
        if sys.stderr.isatty():
            width = min(shutil.get_terminal_size().columns, 100)
            self._bar = tqdm(total=total, bar_format=BAR, smoothing=0, ncols=width, nrows=24)
        else:
            self._bar = tqdm(total=total, bar_format=BAR, smoothing=0, ncols=80, file=_Nowhere())
            self.say(f"Running {total} jobs.")

    def _tick(self) -> None:
        for second in count(1):
            if self._over.wait(1):
                return
            with self._turn:
                for _, log in self._logs.values():
                    self._relay(log, whole=False)
                if self._bar is not None:
                    self._bar.refresh()
                    if not sys.stderr.isatty() and second % SECONDS_BETWEEN_LINES == 0:
                        self.say(str(self._bar))

    def _started(self, facts: dict[str, Any]) -> None:
        which = ", ".join(f"{name}={value}" for name, value in facts["wildcards"].items())
        title = facts["rule_name"] + (f" ({which})" if which else "")
        log = Path(facts["log"][0])
        log.unlink(missing_ok=True)  # It is from an earlier run or attempt.
        self._logs[facts["jobid"]] = title, log

    def _relay(self, log: Path, whole: bool) -> None:
        printed = _text(log).partition(FAILED)[0]
        # While a job runs, its last line may be half written.
        for line in printed.split("\n")[: None if whole else -1]:
            self.say(line)

    def _job_failed(self, facts: dict[str, Any]) -> None:
        if facts["jobid"] in self._logs:
            title, log = self._logs.pop(facts["jobid"])
            self._relay(log, whole=True)
            cause = _text(log).partition(FAILED)[2]
            if not cause and _INTERRUPTED.search(self._exit_status):
                return
            cause = cause or self._outside_cause(facts["rule_msg"], facts["log"][1:])
            self.say(f"shillbench: {title} failed:\n{cause.strip()}")

    def _group_failed(self, facts: dict[str, Any]) -> None:
        """A batch fails as one, but only some of its jobs are to blame."""
        members = [job["jobid"] for job in facts["job_error_info"] if job["jobid"] in self._logs]
        blameless = [job for job in members if FAILED not in _text(self._logs[job][1])]
        if blameless == members:
            cause = self._outside_cause(None, facts["aux_logs"])
            self.say(f"shillbench: a batch of {facts['groupid']} failed:\n{cause}")
        for job in blameless:
            del self._logs[job]

    def _outside_cause(self, message: str | None, cluster_logs: list[str]) -> str:
        """For a job that was stopped before it could write down why."""
        lines = [message or self._exit_status]
        for log in cluster_logs:
            lines += [f"The end of {log}:", *_text(Path(log)).splitlines()[-15:]]
        if re.search("SIGKILL|status 137|OUT_OF_MEMORY", lines[0]):
            lines.append("The system does that when memory runs out. Try fewer --cores.")
        return "\n".join(lines)


class _Nowhere:
    def write(self, text: str) -> None:
        """Takes the drawing of a bar that no one would see."""


def _text(log: Path) -> str:
    with suppress(OSError):
        return log.read_text(encoding="utf-8", errors="replace")
    return ""
