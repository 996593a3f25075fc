"""Tell Wikidata's facts (`wdt:`) from all else that it says about an entity.

The query service moves the revision, its date and the `wikibase:` counters onto the entity, also
onto a redirect (Munger.java in github.com/wikimedia/wikidata-query-rdf).
"""

from shillbench.graph.terms import PREFIXES, expanded

_ITS_OWN = ("http://www.wikidata.org/prop/", "http://wikiba.se/ontology")
"""Statement nodes, normalized values, the classes of "no value", and counters."""
_BORROWED = {
    *map(expanded, ("rdfs:label", "skos:prefLabel", "skos:altLabel", "schema:name")),
    *map(expanded, ("schema:description", "schema:version", "schema:dateModified")),
}
_TYPE = expanded("rdf:type")


def is_bookkeeping(subject: str, predicate: str, value: str) -> bool:
    """Whether a triple is Wikidata's and no fact. A user's own triples about its entities stay."""
    return subject.startswith(PREFIXES["wd"]) and (
        is_no_fact(predicate) or (predicate == _TYPE and value.startswith(_ITS_OWN))
    )


def is_no_fact(predicate: str) -> bool:
    """Whether Wikidata uses this predicate, and not for facts."""
    return predicate in _BORROWED or (
        predicate.startswith(_ITS_OWN) and not predicate.startswith(PREFIXES["wdt"])
    )
