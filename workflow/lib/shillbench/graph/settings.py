"""What a config says about a dataset's graph and about feature types."""

import re
from itertools import cycle
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from shillbench.core.settings import Settings
from shillbench.data.io.compressed import format_of
from shillbench.data.settings import Dialect, File, OneOrMany, Paths
from shillbench.graph import vocabularies

Kind = Literal["categorical", "ontological", "factual", "all"]
TABLES = (".kg", ".txt", ".tsv", ".csv", ".dat", ".xlsx")


def _address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("expected an address that starts with http:// or https://")
    if parts.username is not None:
        raise ValueError("put the login in ~/.netrc, and leave it out of the address")
    return url


def _contact(text: str) -> str:
    if not re.fullmatch(r"[ -'*-~]{3,200}", text):
        raise ValueError("expected an e-mail or web address, in ASCII and without parentheses")
    return text


def _one_list_for_all(names: Any) -> Any:
    is_flat = isinstance(names, list) and names and not isinstance(names[0], list)
    return [names] if is_flat else names


def is_table(path: str) -> bool:
    """Whether a file under `graph` is a table of triples, and not RDF."""
    return format_of(path) in TABLES


Names = Annotated[list[str], OneOrMany]


class GraphSource(Dialect):
    """The files and the endpoint that describe the items."""

    mapping: Paths = Field(
        [],
        description="Item id first, entity last; or RecBole's .link. Without it, the heads of a "
        "table of triples are item ids.",
    )
    graph: Paths = Field(
        [], description="RDF files, or tables of triples such as RecBole's .kg; also compressed."
    )
    graph_columns: list[Literal["head", "relation", "tail"]] = Field(
        [], description="The order in a table of triples with no header. Default: this one."
    )
    endpoint: Annotated[str, AfterValidator(_address)] | None = Field(
        None, description="A SPARQL endpoint. Its answers are kept under `downloads`."
    )
    snapshot: str = Field(
        "first",
        pattern="^[A-Za-z0-9_-]+$",
        description="Names the endpoint's kept answers. A new name asks everything afresh.",
    )
    endpoint_batch: int = Field(50, ge=1, le=1000, description="The most entities in one query.")
    endpoint_pause: float = Field(0.5, ge=0, le=600, description="Seconds between queries.")
    endpoint_contact: Annotated[str, AfterValidator(_contact)] | None = Field(
        None,
        exclude=True,
        description="Your e-mail or web address, for the endpoint's operator. Wikidata requires "
        "it. It goes into the User-Agent, and not into the results.",
    )
    second_hop_from: int = Field(
        1,
        ge=1,
        description="Follow only objects that this many items share. It never changes a result: "
        "a value that would is refused.",
    )
    feature_map: File | None = Field(
        None,
        description="LinkedDatasets' map.tsv: an item, then its feature ids. "
        "`graph` or `endpoint` takes its place.",
    )
    feature_names: File | None = Field(None, description="The features.tsv of `feature_map`.")
    attributes: Paths = Field([], description="A table: item id, then attributes.")
    attribute_columns: Annotated[list[list[str]], BeforeValidator(_one_list_for_all)] = Field(
        [],
        description="Names the columns of `attributes` that have no header: one list for all the "
        "files, or a list for each, which is empty for a file with a header.",
    )
    attribute_separator: str = Field(
        "|",
        description="What separates several values in one cell of `attributes`; '' for nothing.",
    )
    numeric_ids: bool = Field(
        False,
        description="Compare the item ids of these files with the ratings' as numbers, so that "
        "140 and 140.0 are the item 0140.",
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.mapping and (self.endpoint or not all(map(is_table, self.graph))):
            raise ValueError(
                "RDF files and `endpoint` need a `mapping` from item ids to entities. Only a "
                f"table of triples ({', '.join(TABLES)}) can do without"
            )
        if self.graph_columns and sorted(self.graph_columns) != ["head", "relation", "tail"]:
            raise ValueError("`graph_columns` must have head, relation and tail, once each")
        if self.attribute_columns and not self.attributes:
            raise ValueError("`attribute_columns` needs `attributes`, the table that it is about")
        if len(self.attribute_columns) not in (0, 1, len(self.attributes)):
            raise ValueError(
                "`attribute_columns` must be one list, or one for each of `attributes`"
            )
        if any(len(set(names) - {""}) < 2 for names in self.attribute_columns if names):
            raise ValueError("`attribute_columns` must name the id's column and another")
        if self.feature_map and not self.feature_names:
            raise ValueError("`feature_map` needs `feature_names`, the features.tsv beside it")
        return self

    def is_linked(self) -> bool:
        """Whether items are linked to entities of a graph."""
        return bool(self.graph or self.endpoint)

    def attribute_tables(self) -> list[tuple[str, list[str]]]:
        """Each file of `attributes`, with the names given to its columns."""
        return list(zip(self.attributes, cycle(self.attribute_columns or [[]])))

    def files(self) -> list[str]:
        listed = [self.feature_map, self.feature_names] if self.feature_map else []
        read = [*self.mapping, *self.graph] if self.is_linked() else listed
        return [*filter(None, read), *self.attributes]

    def has_graph(self) -> bool:
        return self.is_linked() or bool(self.feature_map or self.attributes)


class Predicates(Settings):
    """IRIs, prefixed names or column names. A predicate in none of the lists is factual."""

    categorical: Names = Field(default=vocabularies.CATEGORICAL, description="Lead to categories.")
    ontological: Names = Field(default=vocabularies.ONTOLOGICAL, description="Lead to classes.")
    noisy: Names = Field(default=vocabularies.NOISY, description="Dropped everywhere.")


class FeatureRules(Settings):
    """How a dataset's triples become features."""

    predicates: Predicates = Field(Predicates(), description="The type of each predicate.")
    feature_filter: float = Field(
        0.9974,
        gt=0,
        le=1,
        description="Drop a feature that more than this share of the items lack, and a predicate "
        "whose values are distinct in more than this share of its uses. 1 keeps all.",
    )
    lacks: Annotated[list[Kind], OneOrMany] = Field(
        [], description="Feature types to leave out of the sweep."
    )


class FeatureType(Settings):
    """The settings of a feature type."""

    measure: str | dict[str, Any] = Field(
        "cosine",
        description="How relatedness is measured: one of the `measures`, a plug-in's "
        "file.py:Class, or either with settings, as in `{use: katz, alpha: 0.5}`.",
    )
    control: Literal["popularity"] | None = Field(
        None, description="Draw a random pool that is as popular as this type's own."
    )
