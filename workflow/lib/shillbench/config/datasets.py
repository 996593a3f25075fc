"""What a config means for one dataset: whose files it reads, and how it is split."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shillbench.config.schema import Config, DatasetSettings
from shillbench.data.io.feedback import Contents, contents
from shillbench.data.ratings import Feedback
from shillbench.data.settings import ABSENT, Filters, Origin, RatingsSource
from shillbench.graph.settings import GraphSource

Reader = type[RatingsSource] | type[GraphSource]


@dataclass(frozen=True)
class DatasetPlan:
    """The settings of each step that makes a dataset, as plain data."""

    config: Config
    settings: DatasetSettings
    folder: str
    """Where a built-in dataset's files are generated or unpacked."""

    def own_files(self, *readers: Reader) -> list[str]:
        """The files that the user supplies: all of them, or those of the ratings or the graph."""
        return [file for file in self._files(*readers) if file not in self._provided]

    def built_in_files(self, *readers: Reader) -> list[str]:
        """Likewise, the files that shillbench generates or fetches."""
        return [file for file in self._files(*readers) if file in self._provided]

    def source(self) -> dict[str, Any]:
        """The arguments of `make_files`."""
        # A file that the user's own takes the place of, such as the features, is not fetched.
        needed = [
            download.model_dump()
            for download in self.settings.download
            if {f"{self.folder}/{name}" for name in download.file_names()} & set(self._files())
        ]
        origin = self.settings.part(Origin) | {"download": needed}
        return {"origin": origin, "downloads": self.config.downloads if needed else ""}

    def preparation(self) -> dict[str, Any]:
        """The settings of `prepare_reading`."""
        config, settings = self.config, self.settings
        return {
            "filters": settings.part(Filters),
            "holdout": 0 if settings.test else config.holdout,
            "split": settings.split,
            "targets": config.targets.model_dump(mode="json"),
            "sample_users": config.sample_users,
            "seed": settings.seed,
            "synthetic": settings.generate is not None,
            "terms": settings.terms,
        }

    @cached_property
    def contents(self) -> Contents:
        """The files of a built-in dataset may not exist yet, and all of them hold ratings."""
        settings = self.settings
        if self.own_files(RatingsSource):
            return contents(settings)
        feedback: Feedback = "counts" if settings.is_summed() else "ratings"
        if settings.clicks or (feedback == "ratings" and settings.columns.rating == ABSENT):
            feedback = "clicks"
        return Contents(feedback, settings.timed and settings.columns.timestamp != ABSENT)

    def _files(self, *readers: Reader) -> list[str]:
        chosen = readers or (RatingsSource, GraphSource)
        return [file for reader in chosen for file in reader.files(self.settings)]

    @cached_property
    def _provided(self) -> set[str]:
        return {f"{self.folder}/{name}" for name in self.settings.file_names()}
