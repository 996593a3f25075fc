"""The planner's side of a job: its order, and the signal that it is out of date."""

import atexit
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import yaml

from shillbench.config.plan import Plan
from shillbench.config.variants import CLASSIC
from shillbench.core.errors import InputError
from shillbench.pipeline import receipts
from shillbench.pipeline.digests import digest, read_record, text_digest, unique_name, write_record
from shillbench.pipeline.launch import plain_errors

SettingsOf = Callable[[Any], dict[str, Any]]
"""From a job's wildcards to all the settings that can change its outputs, as plain data."""


class Steps:
    """The steps of one run, whose jobs may run in the conda environment of the given file."""

    def __init__(self, workflow: Any, plan: Plan, scripts: Path, environment: str) -> None:
        self.workflow, self.plan, self.layout, self.scripts = workflow, plan, plan.layout, scripts
        self.environment = ""
        if "conda" in map(str, workflow.deployment_settings.deployment_method):
            self.environment = text_digest(yaml.safe_load(Path(environment).read_bytes()))
        self.digest = cache(partial(digest, cache=self.layout.cache))
        self.signal = cache(self._signal)
        self.orders: dict[str, receipts.Order] = {}
        self._announced = Path(self.layout.cache, "partial", "fingerprints.json")

    def named(self, script: str, settings: SettingsOf) -> "Step":
        """The step of the rule that calls `script`.py."""
        return Step(self, script, settings)

    def announce(self) -> None:
        """Write down what was planned, so that a job can tell if anything has changed since."""
        planned = {name: order["fingerprint"] for name, order in self.orders.items()}
        write_record(self._announced, planned)
        checksums = {}
        for file in receipts.named_files([order["settings"] for order in self.orders.values()]):
            with suppress(OSError):  # The job will meet the same error, and report it.
                checksums[file] = self.digest(file)
        write_record(receipts.first_checksums(self.layout.cache), checksums)

    def check(self, name: str) -> None:
        """Refuse a job that would mix newer settings or code into the run that submitted it."""
        planned = (read_record(self._announced) or {}).get(name)
        if planned and planned != self.orders[name]["fingerprint"]:
            raise InputError(
                "The config, the code or a library is not what it was where and when the run "
                "began. Run again."
            )

    def _signal(self, reason: str) -> str:
        """A file newer than any result. A job that has it as an input looks out of date."""
        folder = Path(self.layout.cache, "partial", unique_name())
        path = folder / f"{reason}{receipts.SIGNAL}"
        folder.mkdir(parents=True)
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        path.write_text(folder.name, encoding="utf-8")
        now = path.stat().st_mtime_ns
        for result in self._results():
            # A result dated ahead, by a coarse or a fast clock, would hide the signal. So would
            # the date zero, which some archives give to every file.
            with suppress(FileNotFoundError):
                if not 0 < os.stat(result).st_mtime_ns < now:
                    os.utime(result, ns=(now - 10**6, now - 10**6))
        return str(path)

    def _results(self) -> Iterator[Path]:
        results = Path(self.layout.results)
        yield from results.iterdir()
        yield from Path(self.layout.cache).iterdir()
        for dataset in self.plan.datasets:
            yield from (results / dataset).rglob("*")
            yield from Path(self.layout.dataset.format(dataset=dataset)).parent.rglob("*")


@dataclass(eq=False)
class Step:
    """What a rule needs from the library: an input function and a params function."""

    steps: Steps
    script: str
    settings: SettingsOf
    _listing: bool = False

    def order(self, wildcards: Any) -> receipts.Order:
        """The one param of the job."""
        steps = self.steps
        name = "-".join([self.script, *(value for _, value in sorted(wildcards.items()))])
        if name not in steps.orders:
            _require_swept(steps.plan, dict(wildcards.items()))
            script = str(steps.scripts / f"{self.script}.py")
            steps.orders[name] = receipts.order(
                self.settings(wildcards), script, steps.layout, name, steps.environment
            )
            if not steps.workflow.is_main_process:
                steps.check(name)
        return steps.orders[name]

    @plain_errors()
    def out_of_date(self, wildcards: Any) -> list[str]:
        """No input if the job's receipt holds, and otherwise one that is newer than its outputs."""
        steps = self.steps
        # Taken even when not needed yet, so that the code is read before any job starts.
        order = self.order(wildcards)
        deciding = steps.workflow.is_main_process and not self._listing
        if not (deciding and Path(steps.layout.results).exists()):
            return []
        reason = receipts.objection(order, self._inputs(wildcards), steps.digest)
        return [steps.signal(reason)] if reason else []

    def _inputs(self, wildcards: Any) -> list[str]:
        """The job's other inputs. Snakemake finds them by calling `out_of_date` once more."""
        self._listing = True
        try:
            return [str(path) for path in self._rule.expand_input(dict(wildcards.items()))[0]]
        finally:
            self._listing = False

    @cached_property
    def _rule(self) -> Any:
        rules = self.steps.workflow.rules
        (rule,) = (rule for rule in rules if rule.params.get("order") == self.order)
        return rule


def _require_swept(plan: Plan, wildcards: dict[str, str]) -> None:
    """A file that is named as a target can hold any name, but only the sweep's have settings."""
    swept = {"dataset": [*plan.datasets], "attack": [*plan.attacks], "model": [*plan.models]}
    if "attack" in wildcards:  # Elsewhere, a feature type is a kind that variants share.
        swept["feature_type"] = [CLASSIC, *plan.feature_types]
    for key, names in swept.items():
        if key in wildcards and wildcards[key] not in names:
            raise InputError(f"sweep.{key}s: a target needs {wildcards[key]}. Add it to the list.")
