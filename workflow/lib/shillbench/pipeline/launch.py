"""All that we read from Snakemake's `workflow` object, and prepare in its process."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from snakemake.shell import shell

from shillbench.config.files import load_config, merged
from shillbench.config.plan import Plan
from shillbench.core.bundle import ROOT
from shillbench.core.errors import InputError
from shillbench.core.withheld import WITHHELD, secrets
from shillbench.pipeline import environment
from shillbench.pipeline.ownership import require_usable

_DEFINITIONS = ("datasets=", "attacks=", "models=", "defences=")
_DEFAULT_RATE_LIMIT = (100, 1)
"""How many jobs Snakemake starts at most, and in how many seconds."""


@dataclass(frozen=True)
class Launch:
    """A sweep, and how Snakemake was asked to run it."""

    plan: Plan
    is_main_process: bool
    """False on a cluster's node, which only runs the jobs that it was given."""
    is_module: bool
    """Whether another Snakefile uses this one. Snakemake then calls none of our hooks."""
    is_dry_run: bool
    uses_conda: bool
    has_secrets: bool
    _workflow: Any

    @classmethod
    def of(cls, workflow: Any, config: dict[str, Any]) -> Self:
        """Check the config and the results folder, and plan the sweep."""
        is_module = Path(str(workflow.main_snakefile)).resolve() != ROOT / "Snakefile"
        typed = workflow.config_settings
        with plain_errors():
            # Snakemake's reading of YAML can change values, so what was typed is read again.
            plan = Plan.of(
                merged(load_config([]), config)
                if is_module
                else load_config(typed.configfiles, overrides=typed.config_args)
            )
            if workflow.is_main_process:
                require_usable(plan, typed.configfiles)
        if hidden := secrets(plan.resolved()):
            _keep_secret(hidden)
        _quote_python()
        if not is_module:
            _prefix_commands([])
        return cls(
            plan,
            workflow.is_main_process,
            is_module,
            workflow.output_settings.dryrun,
            "conda" in map(str, workflow.deployment_settings.deployment_method),
            bool(hidden),
            workflow,
        )

    # Snakemake has the following settings only once it has read the Snakefile, and only in a run.

    def batch_size(self, group: str) -> int:
        """How many jobs of a group go to a cluster in one submission."""
        settings = self._workflow.group_settings
        return int(settings.group_components.get(group, 1)) if settings else 1

    def is_on_cluster(self) -> bool:
        """Whether jobs are submitted to a cluster, or this process runs one that was."""
        return bool(self._workflow.remote_exec or self._workflow.non_local_exec)

    def fork_local_jobs(self) -> None:
        """Have jobs forked from one process, if all run here in this environment.

        Only on Linux, since the system libraries of macOS do not survive a fork.
        """
        is_deployed = self._workflow.deployment_settings.deployment_method
        if sys.platform == "linux" and not (self.is_module or is_deployed or self.is_on_cluster()):
            from shillbench.pipeline import fork_server  # Not for a run with nothing to do.

            _prefix_commands(fork_server.start())

    def lift_rate_limit(self) -> None:
        """Under a limit, each finished job adds a timer that wakes the scheduler once a second.

        Snakemake's settings take None for no limit, but no option or profile can say so.
        """
        settings = self._workflow.scheduling_settings
        limit = settings and settings.max_jobs_per_timespan
        if limit and not self.is_module and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE_LIMIT:
            settings.max_jobs_per_timespan = None


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with the message alone, where Snakemake would add a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"shillbench: {error}")


def _prefix_commands(words: list[str]) -> None:
    # Ctrl-C ends `cat` too, and with it the traceback of a job that was still starting.
    prefix = f"set -euo pipefail; exec 2> >(cat >&2); {shlex.join(words)}"
    shell.prefix(prefix.replace("{", "{{").replace("}", "}}"))


def _keep_secret(hidden: dict[str, str]) -> None:
    environment.give(hidden)
    # Snakemake writes the command line to its log.
    sys.argv[:] = [
        WITHHELD if any(key in word for key in _DEFINITIONS) else word for word in sys.argv
    ]


def _quote_python() -> None:
    """Snakemake puts Python's path into commands unquoted, so one with a space would fail."""
    folder, name = os.path.split(sys.executable)
    if shlex.quote(folder) != folder:
        os.environ["PATH"] = os.pathsep.join([folder, os.environ.get("PATH", "")])
        sys.executable = name
