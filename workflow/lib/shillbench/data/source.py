"""Generate or download a built-in dataset's files."""

from pathlib import Path

from shillbench.data.settings import Origin


def make_files(origin: Origin, downloads: str, folder: Path) -> None:
    """Generate or fetch the files into `folder`, with their terms of use beside them."""
    # Each branch has libraries that are slow to import.
    if origin.generate:
        from shillbench.data.synthetic.demo import Demo

        Demo(**origin.generate.model_dump()).write(folder)
    else:
        from shillbench.data.io.download import provide

        provide(origin.download, Path(downloads), folder)
    (folder / "TERMS.txt").write_text(f"{origin.terms}\n", encoding="utf-8")
