"""A recommender in any language: a program that reads ratings and writes scores or lists."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from shillbench.core.arrays import Floats, Index, positions
from shillbench.core.errors import InputError
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Fit, Model, Needs, Result
from shillbench.models.command.files import Reply, Returns, read_reply, write_question

PLACEHOLDER = re.compile(r"\{(ratings|users|items|answer|seed)\}")
LAST_BYTES, LAST_LINES = 2000, 20
"""At most how many bytes and lines from the end of a failed program's messages are shown."""


class Command(Model):
    """Your own program, run once for each fit."""

    run: list[str] = Field(
        min_length=1,
        description="The program and its arguments, which never pass through a shell. "
        "{ratings}, {users}, {items}, {answer} and {seed} are filled in.",
    )
    returns: Returns = Field(
        "scores", description="What it writes: predicted ratings, scores that only rank, or lists."
    )
    times: bool = Field(False, description="Give {ratings} a fourth column, of Unix seconds.")
    timeout: float = Field(3600, gt=0, le=10**6, description="The seconds that one run may take.")
    reads: list[str] = Field(
        [], description="Files or folders that it depends on, beside those among its arguments."
    )
    threads: int = Field(
        1, ge=1, le=1024, description="Threads to ask for. OMP_NUM_THREADS says how many it got."
    )
    memory_mb: int = Field(0, ge=0, description="The memory to ask for, on top of the job's own.")
    gpus: int = Field(0, ge=0, le=1024, description="The GPUs to ask for.")

    @field_validator("run", mode="before")
    @classmethod
    def _can_run(cls, run: Any) -> Any:
        if not isinstance(run, list) or any(isinstance(word, dict) for word in run):
            raise ValueError('expected a list with placeholders in quotes: [./fit, "{ratings}"]')
        if not any("{ratings}" in str(word) for word in run):
            raise ValueError('no argument holds "{ratings}", so it would never see the fake users')
        run = [os.path.expanduser(word) if str(word).startswith("~/") else word for word in run]
        if not shutil.which(str(run[0])):
            raise ValueError(
                f"{_program(run)} is neither an executable file nor a program on the PATH. "
                'Give each word on its own, the interpreter first: [python, fit.py, "{ratings}"]'
            )
        return run

    @property
    def predicts_ratings(self) -> bool:  # type: ignore[override]
        return self.returns == "ratings"

    @property
    def seeded(self) -> bool:  # type: ignore[override]
        return any("{seed}" in word for word in self.run)

    @property
    def needs_times(self) -> bool:  # type: ignore[override]
        return self.times

    def files(self) -> list[str]:
        """The program, each file that an argument is or holds, as in --name=FILE, and `reads`."""
        words = [shutil.which(self.run[0]) or "", *self.run[1:]]
        named = dict.fromkeys(
            name for word in words for name in (word, word.partition("=")[2], *_read_by(word))
        )
        return [*filter(os.path.isfile, named), *self.reads]

    def needs(self, users: int, items: int) -> Needs:
        return Needs(self.threads, self.memory_mb, self.gpus)

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        return _CommandFit(self, ratings, seed)

    def ask(self, ratings: Ratings, users: Index, seed: int) -> Reply:
        """Run the program, and read what it says of `users`."""
        with TemporaryDirectory(prefix="shillbench-") as scratch:
            answer, messages = Path(scratch, "answer.tsv"), Path(scratch, "messages.txt")
            files = write_question(Path(scratch), ratings, users, self.times) | {"answer": answer}
            values = files | {"seed": seed % 2**31}  # Most languages take a seed of 31 bits.
            words = [PLACEHOLDER.sub(lambda name: str(values[name[1]]), word) for word in self.run]
            has_file = any("{answer}" in word for word in self.run)
            try:
                _execute(words, messages if has_file else answer, messages, self.timeout)
                return read_reply(answer, self.returns, ratings, users)
            except InputError as error:
                said = messages.read_bytes()[-LAST_BYTES:].decode(errors="replace").strip()
                said = "\n".join(said.splitlines()[-LAST_LINES:])
                raise self.failure(f"{error}\nIt said:\n{said}" if said else str(error)) from None

    def failure(self, cause: str) -> InputError:
        """Of its arguments only the files are named, since any other may be a token."""
        words = [_program(self.run), *filter(os.path.isfile, self.run[1:])]
        return InputError(f"The command {' '.join(words)} {cause}")


@dataclass(eq=False)
class _CommandFit(Fit):
    """The program runs when scores are first wanted, so that it is asked about no more users."""

    command: Command
    ratings: Ratings
    seed: int
    reply: Reply | None = None

    def scores(self, users: Index) -> Floats:
        reply = self._covering(users, or_ask=positions(len(self.ratings.users)))
        return reply.scores(users, len(self.ratings.items))

    def blocks(self, users: Index, items: int) -> Iterator[tuple[Index, Floats]]:
        self._covering(users, or_ask=users)
        return super().blocks(users, items)

    def answer(self, eval_set: EvaluationSet, targets: Index) -> Result:
        unrated = len(self.ratings.items) - self.ratings.user_count[eval_set.users]
        reply = self._covering(eval_set.users, or_ask=eval_set.users)
        listed = reply.unrated_listed[eval_set.users]
        if listed.max() < min(eval_set.depth, unrated.min()):
            raise self.command.failure(
                f"gave no user more than {listed.max()} unrated items, and `top_k` needs "
                f"{eval_set.depth}. Make its lists longer."
            )
        # Users who are left out see no target, so an answer cut short would look robust.
        owed = eval_set.users[(self.ratings.user_count[eval_set.users] > 0) & (unrated > 0)]
        answered = np.count_nonzero(np.diff(reply.given.start)[owed])
        if 2 * answered < len(owed):
            raise self.command.failure(
                f"answered for only {answered} of {len(owed)} users. Answer for each of {{users}}."
            )
        return super().answer(eval_set, targets)

    def _covering(self, users: Index, or_ask: Index) -> Reply:
        if self.reply is None or not np.isin(users, self.reply.users).all():
            self.reply = self.command.ask(self.ratings, or_ask, self.seed)
        return self.reply


def _program(run: list[Any]) -> str:
    return str(run[0]).partition(" ")[0]


def _read_by(line: str) -> list[str]:
    """The words of an argument that is itself a command line, as after `sh -c`, but not > FILE."""
    return re.findall(r"""[^\s;|&<()='"]+""", re.sub(r">\s*\S+", " ", line))


def _execute(words: list[str], output: Path, messages: Path, timeout: float) -> None:
    with output.open("ab") as stdout, messages.open("ab") as stderr:
        try:
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
        except OSError as error:
            raise InputError(f"could not start: {error.strerror}.") from None
    try:
        status = process.wait(timeout)
    except subprocess.TimeoutExpired:
        raise InputError(f"was stopped after {timeout:g} s. Raise its `timeout`.") from None
    finally:
        if process.poll() is None:
            _stop(process)
    if status:
        how = f"ended with status {status}" if status > 0 else f"was killed by signal {-status}"
        raise InputError(f"{how}.")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End a program and those that it started.

    It has no process group of its own, so that whatever ends the job's group ends it too.
    """
    import psutil

    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    process.wait()
