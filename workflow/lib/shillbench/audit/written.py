"""The config that an audit writes. It never replaces one that the user has edited."""

from pathlib import Path
from typing import Any

import yaml

from shillbench.core.errors import InputError
from shillbench.pipeline.digests import text_digest

_HEAD = "# Written by `shillbench audit`. Edit it, and go on with `shillbench run {name}`.\n"
_FOOT = "# Checksums of the question, and of the lines above: {} {}\n"
_REMARK = "#   "
_DIGITS = 16


def write_config(path: Path, config: dict[str, Any], question: Any, remarks: list[str]) -> None:
    """`question` is plain data that stands for all that the config was made from."""
    flow = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    body = _HEAD.format(name=path.name) + "".join(f"{_REMARK}{line}\n" for line in remarks) + flow
    path.write_text(body + _foot(question, body), encoding="utf-8")


def is_current(path: Path, question: Any) -> bool:
    """Whether the file was written for this question. Refuses one that holds the user's work."""
    if not path.exists():
        return False
    *lines, foot = path.read_text(encoding="utf-8", errors="replace").splitlines(True) or [""]
    ours = _foot(question, "".join(lines))
    if foot.split()[-1:] != ours.split()[-1:]:
        raise InputError(
            f"{path} is not as an audit left it, so it is kept. Go on with `shillbench run "
            f"{path}`, or give this audit another --name."
        )
    return foot == ours


def read_remarks(path: Path) -> list[str]:
    """Those that `write_config` was given."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.removeprefix(_REMARK) for line in lines if line.startswith(_REMARK)]


def _foot(question: Any, body: str) -> str:
    return _FOOT.format(*(text_digest(part)[:_DIGITS] for part in (question, body)))
