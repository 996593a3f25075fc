"""What each Snakemake process sees to before it plans: its config, its errors and its Python."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from shillbench.config.files import load_config, merged
from shillbench.core.errors import InputError


def typed_config(workflow: Any) -> dict[str, Any]:
    """The config, read again from what was typed, since Snakemake's reading can change values."""
    if not workflow.modifier.is_main_snakefile():  # As a module, it is handed its config.
        return merged(load_config([]), workflow.config)
    settings = workflow.config_settings
    return load_config(settings.configfiles, overrides=settings.config_args)


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with the message alone, where Snakemake would add a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"shillbench: {error}")


def mend_executable() -> None:
    """Snakemake puts Python's path into commands unquoted, so one with a space would fail."""
    folder, name = os.path.split(sys.executable)
    if shlex.quote(folder) != folder:
        os.environ["PATH"] = os.pathsep.join([folder, os.environ.get("PATH", "")])
        sys.executable = name
