"""RDF terms as text: an IRI or a name is bare, a `"literal"` quoted, a `_:blank` prefixed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from urllib.parse import unquote

from rdflib.namespace import DC, DCTERMS, FOAF, OWL, PROV, RDF, RDFS, SKOS

Fact = tuple[str, str]
"""A predicate and an object."""
Triple = tuple[str, str, str]
Source = Callable[[set[str]], Iterable[Triple]]
"""Returns all the triples about the given subjects, however their IRIs are encoded."""

FREEBASE = "http://rdf.freebase.com/ns/"
PREFIXES = {
    "dbc": "http://dbpedia.org/resource/Category:",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "dbr": "http://dbpedia.org/resource/",
    "dc": str(DC),
    "dct": str(DCTERMS),
    "dcterms": str(DCTERMS),
    "fb": FREEBASE,
    "foaf": str(FOAF),
    "owl": str(OWL),
    "prov": str(PROV),
    "rdf": str(RDF),
    "rdfs": str(RDFS),
    "schema": "http://schema.org/",
    "skos": str(SKOS),
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
}
_ENCODED_AGAIN = re.compile(r"%(?:25)+(?=[0-9A-Fa-f]{2})")


def expanded(name: str) -> str:
    """The IRI for `<IRI>` or `prefix:name`. Anything else is returned unchanged."""
    if name.startswith("<") and name.endswith(">"):
        return name[1:-1]
    prefix, colon, local = name.partition(":")
    return PREFIXES[prefix] + local if colon and prefix in PREFIXES else name


def shortened(name: str) -> str:
    """An IRI as `prefix:name`, where its namespace is known."""
    for prefix, namespace in reversed(PREFIXES.items()):
        if name.startswith(namespace):
            return f"{prefix}:{name.removeprefix(namespace)}"
    return name


def canonical(term: str) -> str:
    """A term without percent-encoding and in Unicode NFC. Literals are unchanged."""
    if ("%" in term or not term.isascii()) and not is_literal(term):
        term = unicodedata.normalize("NFC", decoded(term))
    # RecBole's files leave out the namespace that Freebase's dump has.
    return term.removeprefix(FREEBASE)


def decoded(iri: str) -> str:
    """An IRI without percent-encoding, also if that was applied twice, unless it is not UTF-8."""
    for text in (_ENCODED_AGAIN.sub("%", iri), iri):
        with suppress(UnicodeDecodeError):
            return unquote(text, errors="strict")
    return iri


def is_literal(term: str) -> bool:
    return term.startswith('"')
