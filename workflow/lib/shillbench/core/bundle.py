"""Where the workflow's own files are: in a clone, or inside an installed package."""

from pathlib import Path

from shillbench.core.errors import unknown

VERSION = "0.1.0"

PACKAGE = Path(__file__).resolve().parent.parent

ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[2]
"""The folder with Snakefile, config.yaml, envs/, profiles/ and resources/."""


def presets() -> dict[str, Path]:
    """The bundled config files, by name."""
    return {file.stem: file for file in sorted((ROOT / "resources" / "presets").glob("*.yaml"))}


def preset_file(name: str) -> Path:
    """The config file that `--preset` means."""
    if name not in presets():
        raise unknown("--preset", name, presets())
    return presets()[name]
