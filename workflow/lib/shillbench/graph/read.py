"""Read a dataset's graph files, endpoint and tables into one `Neighbourhood`."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from shillbench.core.arrays import Ids
from shillbench.core.errors import InputError
from shillbench.graph.neighbourhood import Neighbourhood
from shillbench.graph.settings import GraphSource, is_table
from shillbench.graph.sources.attributes import read_attributes
from shillbench.graph.sources.crawl import Crawl
from shillbench.graph.sources.dumps import MAX_EXAMPLES, Dump
from shillbench.graph.sources.feature_map import read_feature_map
from shillbench.graph.sources.item_rows import RatedIds
from shillbench.graph.sources.mapping import read_mapping
from shillbench.graph.sources.triples import TripleTable, items_as_entities
from shillbench.graph.terms import Fact, Source


def read_graph(source: GraphSource, items: Ids, downloads: str = "downloads") -> Neighbourhood:
    """The triples of all the dataset's sources within two hops of the rated items."""
    rated = set(items.tolist())
    paths = list(dict.fromkeys(source.graph))
    if empty := [path for path in paths if Path(path).is_file() and not Path(path).stat().st_size]:
        raise InputError(
            f"{empty[0]}: the file is empty. Fetch it again, or remove it from `graph`."
        )
    dumps = [Dump(path, str(n)) for n, path in enumerate(paths) if not is_table(path)]
    triples = [TripleTable(path, source) for path in paths if is_table(path)]
    files: list[Dump | TripleTable] = [*dumps, *triples]
    crawl = Crawl([*(file.about for file in files), *_endpoint(source, downloads)])

    of_item: dict[str, set[Fact]] = defaultdict(set)
    if source.is_linked():
        if source.mapping:
            links = read_mapping(source, rated)
        else:
            links = items_as_entities(triples, RatedIds(rated, source.numeric_ids))
        of_item.update(crawl.walk(links, source.second_hop_from))
        _require_described(source, links, of_item.values())
    elif source.feature_map and source.feature_names:
        listed = read_feature_map(source.feature_map, source.feature_names, source, rated)
        of_item.update(listed)
    if source.attributes:
        for item, facts in read_attributes(source, rated).items():
            of_item[item] |= facts

    notes = {
        "redirected": sorted(item for item in crawl.redirected if of_item[item]),
        "unreadable_lines": sum(dump.unreadable for dump in dumps),
        "unreadable_examples": [line for dump in dumps for line in dump.examples][:MAX_EXAMPLES],
    }
    min_items = source.second_hop_from if source.is_linked() else 1
    return Neighbourhood.of(
        of_item, crawl.facts, crawl.entities, second_hop_from=min_items, notes=notes
    )


def _endpoint(source: GraphSource, downloads: str) -> list[Source]:
    if not source.endpoint:
        return []
    # Most graphs are files, which need no HTTP library.
    from shillbench.graph.sources.endpoint import Endpoint
    from shillbench.graph.sources.snapshot import Snapshot

    endpoint = Endpoint(
        source.endpoint, source.endpoint_batch, source.endpoint_pause, source.endpoint_contact
    )
    return [Snapshot(endpoint, downloads, source.snapshot).about]


def _require_described(
    source: GraphSource, links: dict[str, set[str]], facts: Collection[set[Fact]]
) -> None:
    if not any(facts):
        where = ", ".join(filter(None, [*source.graph, source.endpoint]))
        raise InputError(
            f"{where}: no triple is about an entity of {', '.join(source.mapping)}, such as "
            f"{min(links[min(links)])!r}. The mapping's last column must name entities as the "
            "graph does."
        )
