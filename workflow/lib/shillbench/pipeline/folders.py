"""Fill a folder that the user may add files to. Snakemake would delete a `directory()` whole."""

from pathlib import Path
from typing import Any

from shillbench.pipeline import receipts
from shillbench.pipeline.digests import digest, read_record, text_digest, write_record


def remember_released(spec: receipts.JobSpec, folder: str, receipt: dict[str, Any]) -> None:
    """Version 0.1.0 recorded one digest for a folder. While it holds, all files there are ours."""
    recorded = receipt.get("files", {}).get(receipts.portable(folder, spec))
    if recorded and recorded == digest(folder, spec["cache"]):
        write_record(_list_of(spec, folder), _digests(Path(folder), spec))


def fill(spec: receipts.JobSpec, made: Path, folder: str) -> dict[str, str | None]:
    """Move the files of `made` into `folder`, and return their checksums.

    Files that an earlier job put there are removed, unless someone has changed them since.
    """
    listed, new = _list_of(spec, folder), _digests(made, spec)
    old = read_record(listed) or {}
    for name in old.keys() - new.keys():
        if digest(Path(folder, name), spec["cache"]) == old[name]:
            Path(folder, name).unlink()
    write_record(listed, new)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in new:
        (made / name).replace(Path(folder, name))
    return {f"{folder}/{name}": checksum for name, checksum in new.items()}


def _digests(folder: Path, spec: receipts.JobSpec) -> dict[str, str | None]:
    return {file.name: digest(file, spec["cache"]) for file in sorted(folder.iterdir())}


def _list_of(spec: receipts.JobSpec, folder: str) -> Path:
    return Path(spec["cache"], "written", f"{text_digest(receipts.portable(folder, spec))}.json")
