"""Walk two hops from the items' entities, asking the sources only for what is still unknown."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from shillbench.graph.neighbourhood import Fact
from shillbench.graph.terms import Source, expanded, identity, is_literal

REDIRECTS = expanded("dbo:wikiPageRedirects")
SAME_AS = expanded("owl:sameAs")


class Crawl:
    """The facts gathered so far, by the identity of their subject."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.facts: dict[str, set[Fact]] = defaultdict(set)
        self.redirected: set[str] = set()
        """The items that a redirect led on from."""
        self._asked: set[str] = set()
        self._spellings: dict[str, set[str]] = defaultdict(set)

    def walk(self, links: Mapping[str, set[str]], least: int) -> dict[str, set[Fact]]:
        """Each item's facts. Objects that `least` items share are followed into `facts`.

        A dump is read twice, and once more for each step of the longest redirect.
        """
        entities = {item: set(map(self._identity, names)) for item, names in links.items()}
        while True:
            reached = {item: self._resolved(item, names) for item, names in entities.items()}
            of_item = {
                item: {fact for name in names for fact in self.facts.get(name, ())}
                for item, names in reached.items()
            }
            shared = Counter(value for facts in of_item.values() for value in {o for _, o in facts})
            needed = {value for value, count in shared.items() if count >= least}
            needed = needed.union(*reached.values()) - self._asked
            if not (needed := {term for term in needed if not is_literal(term)}):
                return of_item
            self._ask(needed)

    def _ask(self, subjects: set[str]) -> None:
        self._asked |= subjects
        spelled = {name for term in subjects for name in self._spellings.get(term, [term])}
        for source in self.sources:
            for subject, predicate, value in source(spelled):
                fact = sys.intern(identity(predicate)), self._identity(value)
                self.facts[identity(subject)].add(fact)

    def _identity(self, term: str) -> str:
        if (name := identity(term)) != term:
            self._spellings[name].add(term)  # An endpoint knows a term only as it spells it.
        return sys.intern(name)

    def _resolved(self, item: str, entities: Iterable[str]) -> set[str]:
        """The entities at the ends of all redirects. A circle has no end."""
        ends, seen, ahead = set(), set(), list(entities)
        while ahead:
            if (entity := ahead.pop()) not in seen:
                seen.add(entity)
                if onward := self._redirects(entity):
                    self.redirected.add(item)
                    ahead += onward
                else:
                    ends.add(entity)
        return ends

    def _redirects(self, entity: str) -> list[str]:
        facts = self.facts.get(entity, set())
        # Wikidata leaves nothing but one owl:sameAs behind when it merges two entities.
        marks = (REDIRECTS, SAME_AS) if len(facts) == 1 else (REDIRECTS,)
        return [value for predicate, value in facts if predicate in marks and value != entity]
