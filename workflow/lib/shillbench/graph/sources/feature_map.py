"""LinkedDatasets' map.tsv lists each item's feature ids, and features.tsv says what each is."""

import re
from collections import defaultdict
from dataclasses import replace

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import find_table
from shillbench.data.io.lines import read_lines
from shillbench.graph.settings import GraphSource
from shillbench.graph.sources.item_rows import RatedIds, rated_rows
from shillbench.graph.terms import Fact, canonical

_FEATURE = re.compile(r'\W*(\w+)[\s",;|]+<([^<>]+)>')


def read_feature_map(
    path: str, names: str, source: GraphSource, rated: set[str]
) -> dict[str, set[Fact]]:
    """Each rated item's facts."""
    # The objects there are not escaped, so each feature's id stands in for its object.
    matches = filter(None, map(_FEATURE.match, read_lines(names, source)))
    known = {match[1]: (canonical(match[2]), f'"{match[1]}"') for match in matches}
    facts = defaultdict[str, set[Fact]](set)
    table = replace(find_table(path, source), header=[])
    for _, line, item, cells in rated_rows([(table, 0)], RatedIds(rated, source.numeric_ids)):
        ids = set(cells[1:]) - {""}
        if absent := [feature for feature in ids if feature not in known]:
            raise InputError(
                f"{path}, line {line}: {names} has no line `{min(absent)} <predicate><object>`. "
                "Both files must come from the same dataset."
            )
        facts[item].update(known[feature] for feature in ids)
    return facts
