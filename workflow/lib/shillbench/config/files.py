"""Read config files and lay them over the defaults.

YAML's own reading changes values without a word: 007 becomes 7, the id 1.10 becomes 1.1, and of
two equal keys the first is dropped. This one keeps what was typed, or refuses it.
"""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from shillbench.core.bundle import ROOT, preset_file
from shillbench.core.errors import InputError

_TAG = "tag:yaml.org,2002:"


def load_config(
    paths: Iterable[Path | str], preset: str | None = None, overrides: Iterable[str] = ()
) -> dict[str, Any]:
    """The defaults, then a preset, the files and `key=value` overrides. Later ones win."""
    files = [ROOT / "config.yaml", *([preset_file(preset)] if preset else []), *paths]
    layers = [_read(Path(file)) for file in files]
    layers += [_parse(text.replace("=", ": ", 1), f"--config {text}") for text in overrides]
    config: dict[str, Any] = {}
    for layer in layers:
        # A section whose entries are all commented out is empty, where YAML says null.
        sections = [key for key in layer if isinstance(config.get(key), dict)]
        config = merged(config, layer | {key: {} for key in sections if layer[key] is None})
    return config


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """As Snakemake joins configs: dicts merge, and everything else replaces."""
    joined = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        joined[key] = merged(base[key], value) if both else value
    return joined


def _read(path: Path) -> dict[str, Any]:
    try:
        return _parse(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read this config file: {error.strerror}.") from None


def _parse(text: str, where: str) -> dict[str, Any]:
    try:
        values = yaml.load(text, _AsTyped)
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain(error, text, where)) from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{where}: {str(error).splitlines()[0]}.") from None
    if not isinstance(values, dict):
        raise InputError(f"{where}: holds no settings. Write them as `key: value`, one a line.")
    return values


def _explain(error: yaml.MarkedYAMLError, text: str, where: str) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    cause = str(error.problem)
    if "'\\t'" in cause:
        cause = "YAML allows no tab here. Use spaces"
    elif error.context and error.context_mark and error.context_mark.line != line:
        cause += f", {error.context} from line {error.context_mark.line + 1}"
    return f"{where}, line {line + 1}: {cause}.\n  {[*text.splitlines(), ''][line]}".rstrip()


class _AsTyped(yaml.SafeLoader):
    """Keys, item ids, dates and oddly spelled integers stay text."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.tag == f"{_TAG}merge":
                continue
            if key.value in lines:
                cause = f"`{key.value}` is already set on line {lines[key.value]}. Join the two"
                raise yaml.MarkedYAMLError(problem=cause, problem_mark=key.start_mark)
            lines[key.value] = key.start_mark.line + 1
            _keep_text(key)
            if key.value == "items" and isinstance(value, yaml.SequenceNode):
                for item in value.value:
                    _keep_text(item)
            elif isinstance(value, yaml.SequenceNode):
                _refuse_decimal_commas(key.value, value.value)
        return node

    def whole_number(self, node: yaml.ScalarNode) -> int | str:
        """Settings that want a number read 010 as ten, where YAML would make it eight."""
        number = self.construct_yaml_int(node)
        return number if str(number) == node.value else str(node.value)


def _refuse_decimal_commas(key: str, items: list[yaml.Node]) -> None:
    """YAML reads `[0,05]` as 0 and 5. Among sizes, `[0,5]` and `[0, 05]` are as doubtful."""
    for whole, part in pairwise(items):
        if _is_digits(whole) and _is_digits(part):
            touch = part.start_mark.index == whole.end_mark.index + 1
            padded = part.value.startswith("0") and len(part.value) > 1
            if (touch or padded) if key == "sizes" else (touch and padded and whole.value == "0"):
                typed, meant = (f"{whole.value}{mark}{part.value}" for mark in ",.")
                two = f"{whole.value}, {int(part.value)}"
                cause = f"{typed} may be one number or two. Write {meant} for one, or {two} for two"
                raise yaml.MarkedYAMLError(problem=cause, problem_mark=whole.start_mark)


def _is_digits(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value.isdecimal()


def _keep_text(node: yaml.Node) -> None:
    if isinstance(node, yaml.ScalarNode):
        node.tag = f"{_TAG}str"


_AsTyped.add_constructor(f"{_TAG}int", _AsTyped.whole_number)
_AsTyped.add_constructor(f"{_TAG}timestamp", lambda _, node: node.value)
