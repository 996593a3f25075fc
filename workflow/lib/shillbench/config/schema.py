"""Every key of a config, with its default and its limits."""

from os.path import expanduser
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictInt, field_validator, model_validator

from shillbench.attacks.shared.budget import Size
from shillbench.core.settings import Settings
from shillbench.data.settings import Filters, Origin, RatingsSource, Split, Targets
from shillbench.graph.settings import FeatureRules, GraphSource

NAME = "[a-z0-9_]+"
REPEAT = "-repeat"
"""Stands between a dataset's name and the number of its repeat. No user's name has a dash."""
MAX_CELLS = 100_000
MAX_CANDIDATES = 10_000

Seed = Annotated[int, Field(ge=0, lt=2**63)]
Definitions = dict[str, dict[str, Any]]


def _folder(path: str) -> str:
    if not path.strip("/") or {"{", "}"} & set(path):
        raise ValueError("expected the name of a folder, without braces")
    return str(PurePosixPath(expanduser(path)))


Folder = Annotated[str, AfterValidator(_folder)]


class Sweep(Settings):
    """The values of the six wildcards. Every combination is a cell."""

    datasets: list[str] = Field(["demo"], description="Built in, or defined under `datasets`.")
    feature_types: list[str] = Field(
        ["none", "categorical", "factual"],
        description="none (the classic attack), categorical, ontological, factual or all.",
    )
    hops: list[Literal[1, 2]] = Field([1, 2], description="How far features reach in the graph.")
    attacks: list[str] = Field(
        ["random", "average"], description="Built in, or defined under `attacks`."
    )
    sizes: list[Size] = Field(
        [0.01, 0.05], description="Fake users / genuine users, or counts such as `30 accounts`."
    )
    models: list[str] = Field(
        ["user_knn", "item_knn", "mf", "chiron"], description="Built in, or defined under `models`."
    )

    @field_validator("*")
    @classmethod
    def _once_each(cls, values: list[Any]) -> list[Any]:
        if not values:
            raise ValueError("the list is empty, so there would be nothing to run")
        return list(dict.fromkeys(values))


class ReportSettings(Settings):
    """The settings of the report."""

    reach: float = Field(
        0.1, gt=0, le=1, description="The share of users at which an attack counts as a success."
    )


class Accounts(Settings):
    """The search for the fewest accounts with which a push reaches `report.reach`."""

    search: bool = Field(False, description="Search for each model and target, with each attack.")
    ceiling: Size = Field(0.1, description="The largest size to try.")


class Config(Settings):
    """The top-level keys."""

    seed: Seed = Field(0, description="Keys every random draw.")
    repeats: int = Field(
        1,
        ge=1,
        le=1000,
        description="Run the sweep this often, each with its own split, targets and seeds.",
    )
    results: Folder = Field(
        "results", description="A new or empty folder, or one of an earlier run."
    )
    downloads: Folder = Field("downloads", description="Where fetched data and snapshots are kept.")
    datasets: Definitions = Field({}, description="Your datasets, and repeats of any dataset.")
    feature_types: Definitions = Field({}, description="Named variants of feature types.")
    attacks: Definitions = Field({}, description="Named variants of attacks, and plug-ins.")
    models: Definitions = Field({}, description="Named variants of models, and plug-ins.")
    defences: Definitions = Field({}, description="Named variants of defences, and plug-ins.")
    detectors: list[str] = Field([], description="The detectors to score in detection.tsv.")
    sweep: Sweep = Field(Sweep(), description="What to run.")
    targets: Targets = Field(Targets(), description="The items to attack.")
    holdout: float = Field(
        0.2,
        ge=0,
        lt=1,
        description="Share of ratings kept out to measure accuracy; 0 trains on all.",
    )
    top_k: list[Annotated[StrictInt, Field(ge=1, le=1_000_000)]] = Field(
        [10], min_length=1, description="The lengths of the recommendation lists."
    )
    sample_users: int | None = Field(
        None, ge=1, description="Measure on a seeded sample of this many users; null takes all."
    )
    all_lists: bool = Field(
        False,
        description="Take `target_rank` on all users, and `ndcg` and `coverage` after every "
        "injection, on a large dataset too. It is slow.",
    )
    noise_refits: int = Field(
        2,
        ge=0,
        le=100,
        description="Refits with other seeds, for the noise floor and the intervals.",
    )
    accounts: Accounts = Field(Accounts(), description="The search that fills accounts.tsv.")
    scan: bool = Field(False, description="Count the rings that `scan` finds in each dataset.")
    report: ReportSettings = Field(ReportSettings(), description="The settings of the report.")

    @field_validator("top_k", "detectors")
    @classmethod
    def _sorted(cls, values: list[Any]) -> list[Any]:
        return sorted(set(values))


class DatasetSettings(FeatureRules, GraphSource, Split, Filters, RatingsSource, Origin):
    """The keys of a dataset. Each job is given only the part that it reads."""

    seed: Seed | None = Field(None, description="In place of the top-level seed: a repeat.")

    @model_validator(mode="after")
    def _one_split(self) -> Self:
        if self.test and self.split != "random":
            raise ValueError("`test` takes the place of `split`: give only one")
        return self

    def part(self, kind: type[Settings]) -> dict[str, Any]:
        """The values of one of the base classes."""
        return self.model_dump(mode="json", include=set(kind.model_fields))


class ModelExtras(Settings):
    """The keys that every model takes beside its own."""

    defence: list[str] = Field(
        [],
        description="A defence, or a list such as [guard, cap]. Each detector in turn removes the "
        "users that it flags, and `cap`, which comes last, limits the lists.",
    )
    tune: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {}, description="Settings to pick by cross-validation, each with the values to try."
    )

    @field_validator("defence", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        names = [] if value in (None, "") else value if isinstance(value, list) else [value]
        if not all(isinstance(name, str | int) and not isinstance(name, bool) for name in names):
            raise ValueError("expected a name or a list of names. Settings go under `defences`")
        return names
