"""Write config.yaml and docs/reference/configuration.md from the settings classes."""

from collections.abc import Iterable, Iterator

from shillbench.config.reference import SECTIONS, Key, keys, section
from shillbench.config.schema import Config
from shillbench.core.bundle import ROOT

MARK = "<!-- `make docs` writes the rest of this page from the settings classes. -->\n"


def brought_up_to_date(page: str) -> str:
    """The page with everything after its mark written afresh."""
    return page.partition(MARK)[0] + MARK + "\n" + "\n\n".join(_blocks()) + "\n"


def defaults_file() -> str:
    """The text of config.yaml."""
    lines = [
        "# Every setting with its default, as `make docs` writes them from config/schema.py.",
        "# Your own file needs only what differs: snakemake --cores 2 --configfile my.yaml",
        "# A dict defines, as in `name: {use: mf, factors: 20}`. A list under `sweep` selects.",
    ]
    for name, default, meaning in keys(Config):
        is_nested, gap = "." in name, "\n" * (not default)
        lines += [f"{gap}{'  ' * is_nested}# {meaning}"]
        lines += [f"{'  ' * is_nested}{name.rpartition('.')[2]}: {default}".rstrip()]
    return "\n".join([*lines, ""])


def _blocks() -> Iterator[str]:
    yield "## Top-level keys"
    yield _table(keys(Config))
    for name in SECTIONS:
        entries, shared = section(name)
        yield f"## `{name}`"
        if name == "measures":
            yield "These are no top-level key, but the values of a feature type's `measure`."
        if not any(entry.keys for entry in entries):
            yield "\n".join(f"- `{entry.name}`: {entry.summary}" for entry in entries)
            entries = []
        if shared:
            yield f"Every entry under `{name}` takes `use` and these keys."
            yield _table(shared)
        for entry in entries:
            yield f"### `{entry.name}`"
            yield entry.summary
            if entry.keys:
                yield _table(entry.keys)


def _table(rows: Iterable[Key]) -> str:
    cells = [(f"`{name}`", default and f"`{default}`", meaning) for name, default, meaning in rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in [("Key", "Default", "Meaning"), ("---",) * 3, *cells]
    )


if __name__ == "__main__":
    page = ROOT / "docs" / "reference" / "configuration.md"
    page.write_text(brought_up_to_date(page.read_text(encoding="utf-8")), encoding="utf-8")
    (ROOT / "config.yaml").write_text(defaults_file(), encoding="utf-8")
