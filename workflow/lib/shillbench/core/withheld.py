"""The one place that decides which settings may hold a secret, and so are never written out.

They are a plug-in's settings that are text, a command's arguments, and all of an address but its
host. In their place stands a digest, so that a change can still be seen.
"""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from shillbench.core.bundle import ROOT
from shillbench.core.components import is_component, is_plug_in

WITHHELD = "(withheld)"
SHORTEST_SECRET = 5
_COMMAND = "shillbench.models.command:Command"
_ADDRESSES = ("endpoint", "url")
_DIGEST = re.compile(r"\(withheld [0-9a-f]{16}\)")

Hide = Callable[[str, str], str]
"""From a secret text, and the part of it that may be shown, to what takes its place."""


def runs_user_code(component: Any) -> bool:
    """Whether a value is a plug-in or a command."""
    return is_component(component) and (component["use"] == _COMMAND or is_plug_in(component))


def withheld(settings: Any) -> Any:
    """Plain data, with a digest in place of each text that may be a secret."""
    return _replaced(settings, _digest)


def withheld_tuning(model: dict[str, Any], tuning: dict[str, Any]) -> dict[str, Any]:
    """Likewise for the settings that were tried for a model, and those that were chosen."""
    if not runs_user_code(model):
        return tuning
    tried = [
        candidate | {"settings": _own_settings(model, candidate["settings"], _digest)}
        for candidate in tuning["candidates"]
    ]
    return tuning | {"chosen": _own_settings(model, tuning["chosen"], _digest), "candidates": tried}


def secrets(settings: Any) -> dict[str, str]:
    """The texts that `withheld` takes out, by what it puts in their place."""
    found = {}

    def note(text: str, shown: str) -> str:
        found[_digest(text, shown)] = text
        return text

    _replaced(settings, note)
    return found


def revealed(settings: Any, known: Mapping[str, str]) -> Any:
    """The inverse of `withheld`, given the `secrets`."""
    return _each_text(settings, lambda text: known.get(text, text))


def shown_address(address: str) -> str:
    """An address as a message may give it."""
    return _DIGEST.sub(WITHHELD, _address(address, _digest))


def redacted(message: str, settings: Any) -> str:
    """A message without any word of the settings' secrets, as a program or a server may echo one.

    The names of options, files and programs are left, since the message would be of no use without.
    """
    parts = set()
    for digest, text in secrets(settings).items():
        if not _is_on_this_machine(text):
            parts |= {part for part in _parts(text) if part not in _DIGEST.sub("", digest)}
    for part in sorted(parts, key=len, reverse=True):
        # A plain word is likely to be part of others. Anything else goes wherever it stands.
        edge = r"\b" if part.isalpha() and part.islower() else ""
        message = re.sub(f"{edge}{re.escape(part)}{edge}", WITHHELD, message)
    return message


def shareable(provenance: dict[str, Any]) -> dict[str, Any]:
    """A provenance for a page that is passed on: no settings, files or digests of the user's code.

    The digest of a short password gives it away to anyone who tries a list of them.
    """
    files: list[str] = []

    def cleared(value: Any) -> Any:
        if runs_user_code(value):
            files.extend(value["files"])
            return {"use": value["use"], "settings": WITHHELD}
        if not isinstance(value, dict):
            return list(map(cleared, value)) if isinstance(value, list) else value
        # An attack lists its surrogate's files as its own.
        kept = {k: cleared(v) for k, v in value.items() if k != "files" or "use" not in value}
        is_tuned = runs_user_code(value.get("model")) and value.get("tune")
        return kept | {"tune": WITHHELD} if is_tuned else kept

    config = _each_text(cleared(provenance["config"]), lambda text: _DIGEST.sub(WITHHELD, text))
    inputs = provenance["inputs"].items()
    kept = {path: own for path, own in inputs if not any(map(Path(path).is_relative_to, files))}
    return provenance | {"config": config, "inputs": kept}


def _replaced(value: Any, hide: Hide) -> Any:
    if not isinstance(value, dict):
        return [_replaced(each, hide) for each in value] if isinstance(value, list) else value
    if runs_user_code(value):
        return value | {"settings": _own_settings(value, value["settings"], hide)}
    replaced = {key: _replaced(each, hide) for key, each in value.items()}
    if runs_user_code(value.get("model")) and "tune" in value:
        replaced["tune"] = _own_settings(value["model"], value["tune"], hide)
    addresses = (key for key in _ADDRESSES if isinstance(value.get(key), str))
    return replaced | {key: _address(value[key], hide) for key in addresses}


def _own_settings(component: dict[str, Any], settings: dict[str, Any], hide: Hide) -> Any:
    keys = settings.keys() - {"intent"} if is_plug_in(component) else settings.keys() & {"run"}
    return settings | {key: _each_text(settings[key], lambda text: hide(text, "")) for key in keys}


def _address(address: str, hide: Hide) -> str:
    """Tokens travel in paths too, and not only in logins and queries."""
    parts = urlsplit(address)
    host = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"
    built_in = (ROOT / "resources" / "datasets.yaml").read_text(encoding="utf-8").split()
    is_public = address in (host[:-1], host, f"{host}sparql", f"{host}query", *built_in)
    return address if is_public else hide(address, host)


def _digest(text: str, shown: str) -> str:
    return f"{shown}(withheld {sha256(ascii(text).encode()).hexdigest()[:16]})"


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _parts(text: str) -> set[str]:
    """What may be the secret in a text: its words, and the value of an option, also URL-encoded."""
    values = {re.sub(r"^(--[\w-]+=|-[A-Za-z]\B)", "", word) for word in text.split()}
    parts = values | set(re.findall(r"[\w.+%~!*{}-]+", f"{text} {unquote(text)}"))
    parts = {
        part
        for part in parts
        if len(part) >= SHORTEST_SECRET
        and not (part.startswith(("--", "{")) or _is_on_this_machine(part))
    }
    return parts | {quote(part, safe=safe) for part in parts for safe in ("", "/")}


def _is_on_this_machine(name: str) -> bool:
    return os.path.exists(name) or bool(shutil.which(name))
