"""Hand withheld settings to jobs through the environment, since Snakemake writes params to disk."""

import json
import os

_PREFIX = "SHILLBENCH_WITHHELD_"
_PIECE = 100_000
"""Linux refuses a variable of more than 128 KiB."""


def give(secrets: dict[str, str]) -> None:
    """Add to what the jobs that this process starts will find."""
    if secrets:
        text = json.dumps(take() | secrets)
        for number, start in enumerate(range(0, len(text), _PIECE)):
            os.environ[f"{_PREFIX}{number}"] = text[start : start + _PIECE]


def take() -> dict[str, str]:
    """Remove the secrets from the environment, so that no command inherits another's."""
    count = sum(name.startswith(_PREFIX) for name in os.environ)
    return dict(json.loads("".join(os.environ.pop(f"{_PREFIX}{n}") for n in range(count)) or "{}"))
