"""Tell Snakemake which jobs are out of date, by their receipts.

A job whose receipt fails gets one more input, an output of the rule `out_of_date` that is named
after the reason. Snakemake then reruns it, whatever the dates of the results.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from shillbench.config.plan import Plan
from shillbench.config.variants import CLASSIC
from shillbench.core.errors import InputError
from shillbench.core.withheld import withheld
from shillbench.pipeline import code, receipts
from shillbench.pipeline.digests import digest, read_record, text_digest, unique_name, write_record
from shillbench.pipeline.launch import Launch, plain_errors

SettingsOf = Callable[[Any], dict[str, Any]]
"""A method of `JobSettings`, which is named after the script."""
Input = str | Callable[[Any], list[str]]
"""A path pattern, or an input function."""

_GRAPH_INPUTS = ("graph", "features")


class Reruns:
    """Makes the rules' input and params functions."""

    def __init__(self, launch: Launch, scripts: Path, conda_file: str) -> None:
        self._launch, self._layout, self._scripts = launch, launch.plan.layout, scripts
        self._decides = launch.is_main_process and Path(self._layout.results).exists()
        self._environment = ""
        if launch.uses_conda:
            self._environment = text_digest(yaml.safe_load(Path(conda_file).read_bytes()))
        self._checksum = cache(self._fresh_checksum)
        self._inputs: dict[str, dict[str, Input]] = {}
        self._planned = Path(self._layout.cache, "partial", "fingerprints.json")
        self.specs: dict[str, receipts.JobSpec] = {}
        """Of each job that Snakemake has asked about, by its name."""

        folder = f".snakemake/out-of-date/{text_digest(self._layout.results)[:8]}"
        self.trigger = f"{folder}/trigger"
        self.reasons = {reason: f"{folder}/{reason}" for reason in receipts.REASONS}
        """The input and the outputs of the rule `out_of_date`."""

    def inputs(self, settings: SettingsOf, **named: Input) -> Callable[[Any], dict[str, Any]]:
        """An input function to `unpack`: the named inputs, and any reason for the job to run."""
        self._inputs[settings.__name__] = named

        def inputs(wildcards: Any) -> dict[str, Any]:
            self._launch.lift_rate_limit()
            with plain_errors():
                spec = self._spec(settings, wildcards)
                rerun = receipts.why_rerun(spec, self._checksum) if self._decides else None
                signal = [self._signals[rerun.reason]] if rerun else []
                return {**_expanded(named, wildcards), "out_of_date": signal}

        return inputs

    def spec(self, settings: SettingsOf) -> Callable[[Any, Any], Mapping[str, Any]]:
        """A params function. Snakemake neither stores nor compares one that takes `output`."""

        def spec(wildcards: Any, output: Any) -> Mapping[str, Any]:
            own = self._spec(settings, wildcards)
            return (
                {**own, "settings": withheld(own["settings"])} if self._launch.has_secrets else own
            )

        return spec

    def announce(self) -> None:
        """Write down what was planned, so that a job can tell if anything has changed since."""
        write_record(self._planned, {name: own["fingerprint"] for name, own in self.specs.items()})
        checksums = {}
        for file in receipts.named_files([spec["settings"] for spec in self.specs.values()]):
            with suppress(OSError):  # The job will hit the same error, and report it.
                checksums[file] = self._checksum(file)
        write_record(receipts.first_checksums(self._layout.cache), checksums)

    def out_of_date(self) -> dict[str, receipts.Rerun]:
        """Check every planned job's receipt afresh."""
        code.forget()
        checksum = cache(self._fresh_checksum)
        found = {name: receipts.why_rerun(spec, checksum) for name, spec in self.specs.items()}
        return {name: rerun for name, rerun in found.items() if rerun}

    def _spec(self, settings: SettingsOf, wildcards: Any) -> receipts.JobSpec:
        script, layout = settings.__name__, self._layout
        name = "-".join([script, *(value for _, value in sorted(wildcards.items()))])
        if name not in self.specs:
            _require_swept(self._launch.plan, dict(wildcards.items()))
            inputs = _expanded(self._inputs[script], wildcards)
            has_no_graph = any(inputs.get(key) == [] for key in _GRAPH_INPUTS)
            self.specs[name] = receipts.job_spec(
                name,
                settings(wildcards),
                str(self._scripts / f"{script}.py"),
                [
                    path
                    for own in inputs.values()
                    for path in ([own] if isinstance(own, str) else own)
                ],
                layout.results,
                layout.cache,
                unused=("shillbench.graph.",) if has_no_graph else (),
                environment=self._environment,
            )
            if not self._launch.is_main_process:
                self._require_as_planned(name)
        return self.specs[name]

    def _require_as_planned(self, name: str) -> None:
        """Refuse a job that would mix newer settings or code into the run that submitted it."""
        planned = (read_record(self._planned) or {}).get(name)
        if planned and planned != self.specs[name]["fingerprint"]:
            raise InputError(
                "The config, the code or a library is not what it was where and when the run "
                "began. Run again."
            )

    @cached_property
    def _signals(self) -> dict[str, str]:
        """Make the rule `out_of_date` due, with an input that is new in date and in content."""
        Path(self.trigger).parent.mkdir(parents=True, exist_ok=True)
        Path(self.trigger).write_text(unique_name(), encoding="utf-8")
        earlier = os.stat(self.trigger).st_mtime - 2
        for path in self.reasons.values():
            Path(path).touch()
            os.utime(path, (earlier, earlier))
        return self.reasons

    def _fresh_checksum(self, path: str) -> str | None:
        # A folder that no run has claimed yet must stay empty.
        remember = not self._launch.is_dry_run and Path(self._layout.cache).exists()
        return digest(path, self._layout.cache, remember)


def _expanded(named: dict[str, Input], wildcards: Any) -> dict[str, str | list[str]]:
    return {
        name: own.format(**wildcards) if isinstance(own, str) else own(wildcards)
        for name, own in named.items()
    }


def _require_swept(plan: Plan, wildcards: dict[str, str]) -> None:
    """A file that is named as a target can hold any name, but only the sweep's have settings."""
    swept = {"dataset": [*plan.datasets], "attack": [*plan.attacks], "model": [*plan.models]}
    if "attack" in wildcards:  # Elsewhere, a feature type is a kind that variants share.
        swept["feature_type"] = [CLASSIC, *plan.feature_types]
    for key, names in swept.items():
        if key in wildcards and wildcards[key] not in names:
            raise InputError(f"sweep.{key}s: a target needs {wildcards[key]}. Add it to the list.")
