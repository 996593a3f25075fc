"""A graph as a table of heads, relations and tails: RecBole's .kg, KGAT's kg_final.txt."""

from collections import defaultdict
from collections.abc import Iterator

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import find_table
from shillbench.data.io.ids import as_integer
from shillbench.graph.settings import GraphSource
from shillbench.graph.sources.item_rows import RatedIds, every_row, named_column
from shillbench.graph.terms import Triple, canonical, expanded

NAMES = {
    "head": ["headid", "head", "subject", "source", "h", "s"],
    "relation": ["relationid", "relation", "predicate", "r", "p"],
    "tail": ["tailid", "tail", "object", "target", "t", "o"],
}
FEW_RELATIONS = 10
"""Up to this many, a table may well have more relations than tails."""


class TripleTable:
    """One file, which is streamed like a dump."""

    def __init__(self, path: str, source: GraphSource) -> None:
        self.table = find_table(path, source, [name for own in NAMES.values() for name in own])
        named = [named_column(self.table, names) for names in NAMES.values()]
        self.columns = [at for at in named if at is not None]
        self._is_named = len(self.columns) == len(NAMES)
        if not self._is_named:
            order: list[str] = [*(source.graph_columns or NAMES)]
            self.columns = [order.index(role) for role in NAMES]
            if not source.graph_columns:
                self._require_usual_order()

    def about(self, subjects: set[str]) -> Iterator[Triple]:
        """The triples about these subjects, from one pass over the file."""
        wanted = set(map(canonical, subjects))
        for line, (head, relation, tail) in self.triples():
            if canonical(subject := expanded(head)) in wanted:
                yield subject, expanded(relation), expanded(tail)
            elif (number := as_integer(head)) and number in wanted:
                raise InputError(
                    f"{self.table.path}, line {line}: the head {head!a} looks like another "
                    f"spelling of {number!r}. Ids are text, so spell each in one way."
                )

    def triples(self) -> Iterator[tuple[int, Triple]]:
        table, (head, relation, tail) = self.table, self.columns
        last, width = max(self.columns), len(table.header) if self._is_named else len(NAMES)
        for line, cells in table.rows() if self._is_named else every_row(table, []):
            if last < len(cells) <= width and cells[head] and cells[relation] and cells[tail]:
                yield line, (cells[head], cells[relation], cells[tail])
            elif line > table.skip_lines:  # Above that are titles, or OpenKE's count of the rows.
                rdf = " If the file is N-Triples, end its name in .nt." * cells[-1].endswith(".")
                raise InputError(
                    f"{table.path}, line {line}: expected a head, a relation and a tail.{rdf}"
                )

    def _require_usual_order(self) -> None:
        """OpenKE's and KTUP's files have the relation last, and no header that says so."""
        relations, tails = set(), set()
        for _, (_, relation, tail) in self.triples():
            relations.add(relation)
            tails.add(tail)
        if len(relations) > max(len(tails), FEW_RELATIONS):
            raise InputError(
                f"{self.table.path}: its second column has {len(relations):,} values and its third "
                f"only {len(tails):,}, so the relation may be last. Give the order, as in "
                "`graph_columns: [head, tail, relation]`."
            )


def items_as_entities(tables: list[TripleTable], rated: RatedIds) -> dict[str, set[str]]:
    """Without a mapping, an item's entity is the head that has its id."""
    links = defaultdict(set)
    for own in tables:
        for line, (head, _, _) in own.triples():
            if item := rated.item(head, own.table.path, line):
                links[item].add(expanded(head))
    rated.require_spelled_alike()
    if not links:
        raise InputError(
            f"{', '.join(own.table.path for own in tables)}: no head is a rated item. The first "
            f"row is {tables[0].table.sample[0]}, and rated items have ids such as "
            f"{min(rated.ids)!r}. Give a `mapping` from item ids to entities."
        )
    return dict(links)
