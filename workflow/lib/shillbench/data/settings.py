"""What a config says about a dataset's ratings."""

import codecs
from os.path import expanduser
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from shillbench.core.settings import Settings

MAX_ROWS = 250_000_000
USUAL_TARGETS = 30
MAX_TARGETS = 100_000
ABSENT = "none"
"""In `columns`: the table has no such column."""

File = Annotated[str, AfterValidator(lambda path: expanduser(path))]
"""A path, in which a leading `~` is the home folder."""
OneOrMany = BeforeValidator(
    lambda value: [value] if isinstance(value, str | int | float) else value
)
"""Lets a config write a list of one without brackets."""
Paths = Annotated[list[File], OneOrMany]

Band = Literal["head", "middle", "tail"]
SplitBy = Literal["random", "time", "last"]
Column = Annotated[int, Field(ge=1)] | str


def _inside(path: str) -> str:
    if {"", ".", ".."} & set(path.split("/")) or "\\" in path:
        raise ValueError("expected a relative path that stays inside its folder")
    return path


Inside = Annotated[str, AfterValidator(_inside)]


class DemoSizes(Settings):
    """The shape of a synthetic dataset."""

    users: int = Field(600, ge=2, le=10_000_000, description="How many users.")
    items: int = Field(400, ge=2, le=1_000_000, description="How many items.")
    ratings: int | None = Field(
        None, le=MAX_ROWS, description="How many ratings. Default: 25 a user, where they fit."
    )
    top_item: float = Field(0.5, gt=0, le=1, description="Share of users who rate the top item.")
    top_user: float = Field(0.4, gt=0, le=1, description="Share of items that the top user rates.")
    seed: int = Field(0, ge=0, description="Another seed gives other data.")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        least, most = max(self.users, self.items), self.users * self.items
        if self.ratings is not None and not least <= self.ratings <= most:
            raise ValueError(f"these users and items need from {least:,} to {most:,} ratings")
        return self


class Download(Settings):
    """A file that is fetched once and kept."""

    name: Inside = Field(description="Its path in the downloads folder.")
    url: str | None = Field(None, pattern="^https?://", description="Its address.")
    pip: str | None = Field(
        None, pattern=r"^\w[\w.-]*==[\w.]+$", description="Or the wheel that it is: name==version."
    )
    digest: str = Field(
        pattern="^(sha256:[0-9a-f]{64}|git:[0-9a-f]{40})$",
        description="`sha256:` and its checksum, or `git:` and its blob id.",
    )
    unpack: list[Inside] = Field([], description="The members to take, if it is a zip archive.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.url is None) == (self.pip is None):
            raise ValueError("give either `url` or `pip`")
        return self

    def file_names(self) -> list[str]:
        """What it adds to the dataset's folder."""
        return [PurePosixPath(name).name for name in self.unpack or [self.name]]


class Origin(Settings):
    """How a built-in dataset gets its files."""

    generate: DemoSizes | None = Field(None, description="With `use: demo`: the sizes to generate.")
    download: list[Download] = Field([], description="The files that a built-in dataset fetches.")
    timed: bool = Field(False, description="Whether a built-in dataset's ratings have times.")
    terms: str = Field("", description="The data's credit and terms of use, shown with results.")

    def file_names(self) -> list[str]:
        """The files that are generated or fetched."""
        if self.generate:
            return ["ratings.csv", "mapping.tsv", "graph.nt"]
        return [name for download in self.download for name in download.file_names()]


class Dialect(Settings):
    """How the text of a dataset's tables is written."""

    encoding: str = Field("utf-8", description="Of the text tables, such as cp1252 or utf-16.")
    quoted: bool = Field(True, description='Whether "..." encloses a cell, as it does in CSV.')

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError("expected an encoding, such as utf-8, cp1252 or utf-16") from None
        return codecs.lookup(name).name

    def codec(self) -> str:
        """The encoding to read with, which skips a byte-order mark."""
        return "utf-8-sig" if self.encoding == "utf-8" else self.encoding


class ColumnChoice(Settings):
    """Columns by their name in the header, or by their number from 1."""

    user: Column | None = Field(None, description="The column of user ids.")
    item: Column | None = Field(None, description="The column of item ids.")
    rating: Column | None = Field(None, description="The column of ratings, or `none`.")
    count: Column | None = Field(None, description="In place of ratings: counts, such as plays.")
    event: Column | None = Field(None, description="In place of ratings: each event's kind.")
    timestamp: Column | None = Field(None, description="The column of times, or `none`.")


class RatingsSource(Dialect):
    """Where the ratings are and how to read them."""

    ratings: Paths = Field(min_length=1, description="The ratings file, or a list to join.")
    test: Paths = Field([], description="The dataset's own test ratings, in place of the holdout.")
    scale: tuple[float, float] | None = Field(
        None, description="The lowest and the highest rating. Default: the observed range."
    )
    columns: ColumnChoice = Field(
        ColumnChoice(), description="The columns that are not recognised by name or place."
    )
    layout: Literal["table", "lists"] = Field(
        "table", description="lists: each line holds a user and then their items, as for LightGCN."
    )
    events: dict[str, Annotated[float, Field(ge=0)]] = Field(
        {}, description="The kinds of event that count, each with its weight. Default: all, with 1."
    )
    unrated: Annotated[list[str], OneOrMany] = Field(
        [], description="Values that mean no rating, such as 0. Their rows are dropped and counted."
    )
    clicks: Literal["liked", "all"] | None = Field(
        None, description="Make clicks of the ratings above the middle of the scale, or of all."
    )
    delimiter: str | None = Field(
        None,
        pattern=r"^(::|[\t !#-~])$",
        description="One character or `::`. Default: found in the first lines.",
    )
    time_format: str | None = Field(
        None, description="Such as `%d/%m/%Y`, for times that are neither numbers nor ISO 8601."
    )
    drop_incomplete: bool = Field(
        False, description="Drop and count the rows that lack a user, an item or a rating."
    )

    @field_validator("scale")
    @classmethod
    def _ascending(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("expected the lowest rating and then the highest")
        return scale

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.is_summed() and self.columns.rating not in (None, ABSENT):
            raise ValueError(
                "`columns.rating` excludes `events`, `columns.event` and `columns.count`"
            )
        if self.layout == "lists" and (self.events or self.columns != ColumnChoice()):
            raise ValueError("`layout: lists` has no `columns` and no `events`")
        return self

    def is_summed(self) -> bool:
        """Whether the settings ask for events or counts."""
        return bool(self.events or {self.columns.event, self.columns.count} - {None, ABSENT})

    def files(self) -> list[str]:
        return [*self.ratings, *self.test]


class Filters(Settings):
    """Which of the ratings are kept. The filters apply in this order."""

    described_only: bool = Field(False, description="Keep only items that the graph describes.")
    item_sample: float = Field(1, gt=0, le=1, description="Keep this seeded share of the items.")
    min_user_ratings: int = Field(1, ge=1, description="Drop users with fewer ratings (k-core).")
    min_item_ratings: int = Field(1, ge=1, description="Drop items with fewer ratings (k-core).")


class Split(Settings):
    """Which of the ratings are held out."""

    split: SplitBy = Field(
        "random",
        description="Hold out the share `holdout` at random, the latest such share (time), or "
        "each user's last rating (last).",
    )


class Targets(Settings):
    """The items to attack."""

    count: int = Field(
        USUAL_TARGETS,
        ge=1,
        le=MAX_TARGETS,
        description="How many targets to draw. At the default, a smaller dataset gives all it has.",
    )
    bands: list[Band] = Field(
        [], description="Draw in turn from these popularity bands: head, middle, tail."
    )
    items: list[str] = Field(
        [], max_length=MAX_TARGETS, description="These item ids, in place of a draw."
    )
    together: bool = Field(False, description="Put all the targets in every profile.")

    @model_validator(mode="after")
    def _named_or_drawn(self) -> Self:
        if self.items and self.bands:
            raise ValueError("`items` names the targets and `bands` draws them: give only one")
        return self
