"""The built-in datasets, which resources/datasets.yaml defines."""

import json
from functools import cache
from typing import Any

import yaml

from shillbench.core.bundle import ROOT


def catalogue(folder: str) -> dict[str, dict[str, Any]]:
    """Each built-in dataset's settings, given the folder in which its files will be put."""
    return dict(json.loads(_as_json().replace("$SOURCE", json.dumps(folder)[1:-1])))


@cache
def _as_json() -> str:
    return json.dumps(yaml.safe_load((ROOT / "resources" / "datasets.yaml").read_bytes()))
