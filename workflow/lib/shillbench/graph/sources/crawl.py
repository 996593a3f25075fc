"""Walk two hops from the items' entities, asking the sources only for what is still unknown."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from shillbench.graph.sources.wikidata import is_bookkeeping
from shillbench.graph.terms import Fact, Source, canonical, expanded, is_literal

REDIRECTS = expanded("dbo:wikiPageRedirects")
SAME_AS = expanded("owl:sameAs")


class Crawl:
    """The (predicate, object) pairs read so far, by their subject's canonical name."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.facts: dict[str, set[Fact]] = defaultdict(set)
        self.entities: dict[str, set[str]] = {}
        """Each item's entities, after redirects."""
        self.redirected: set[str] = set()
        """The items whose entity was redirected."""
        self._asked: set[str] = set()
        self._spellings: dict[str, set[str]] = defaultdict(set)

    def walk(self, links: Mapping[str, set[str]], min_items: int) -> dict[str, set[Fact]]:
        """Each item's facts. Those of objects that `min_items` items share go into `facts`.

        A dump is read twice, and once more for each step of the longest redirect.
        """
        entities = {item: set(map(self._canonical, names)) for item, names in links.items()}
        while True:
            reached = {item: self._resolved(item, names) for item, names in entities.items()}
            of_item = {
                item: {fact for name in names for fact in self.facts.get(name, ())}
                for item, names in reached.items()
            }
            shared = Counter(value for facts in of_item.values() for value in {o for _, o in facts})
            needed = {value for value, count in shared.items() if count >= min_items}
            needed = needed.union(*reached.values()) - self._asked
            if not (needed := {term for term in needed if not is_literal(term)}):
                self.entities = reached
                return of_item
            self._ask(needed)

    def _ask(self, subjects: set[str]) -> None:
        self._asked |= subjects
        spelled = {name for term in subjects for name in self._spellings.get(term, [term])}
        for source in self.sources:
            for subject, predicate, value in source(spelled):
                if is_bookkeeping(subject, predicate, value):
                    continue
                fact = sys.intern(canonical(predicate)), self._canonical(value)
                self.facts[canonical(subject)].add(fact)

    def _canonical(self, term: str) -> str:
        if (name := canonical(term)) != term:
            self._spellings[name].add(term)  # An endpoint knows a term only in its own encoding.
        return sys.intern(name)

    def _resolved(self, item: str, entities: Iterable[str]) -> set[str]:
        """The entities at the ends of all redirects. A cycle of redirects gives none."""
        ends, seen, queue = set(), set(), list(entities)
        while queue:
            if (entity := queue.pop()) not in seen:
                seen.add(entity)
                if targets := self._redirects(entity):
                    self.redirected.add(item)
                    queue += targets
                else:
                    ends.add(entity)
        return ends

    def _redirects(self, entity: str) -> list[str]:
        facts = self.facts.get(entity, set())
        # Bookkeeping aside, Wikidata leaves only an owl:sameAs behind when it merges two entities.
        redirecting = (REDIRECTS, SAME_AS) if len(facts) == 1 else (REDIRECTS,)
        return [value for predicate, value in facts if predicate in redirecting and value != entity]
