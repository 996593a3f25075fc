"""Build the SPARQL query for the triples about entities, and check that its answer is complete."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from pyoxigraph import NamedNode
from rdflib import BNode, Graph, Literal, URIRef

from shillbench.graph.terms import decoded

MAX_ROWS = 10_000
_FORBIDDEN = r'\x00-\x20<>"{}|\\^`\x7f'


class Incomplete(Exception):
    """An answer was truncated. A smaller query may succeed."""


def spellings(entity: str) -> set[str]:
    """The valid IRIs under which a store may hold an entity. Each is safe inside a query."""
    plain = unicodedata.normalize("NFC", decoded(entity))
    candidates = {
        _escaped(entity, _FORBIDDEN),
        _escaped(plain, _FORBIDDEN + r"%\[\]"),
        _escaped(plain, _FORBIDDEN + r"%\[\]?"),  # As DBpedia spells it.
        quote(plain, safe="/:#?@!$&'()*+,;="),
    }
    valid = set()
    for candidate in candidates:
        with suppress(ValueError):
            valid.add(NamedNode(candidate).value)
    return valid


def query(subjects: Iterable[str], part: str = "") -> str:
    """Ask for the triples about subjects, or for those whose hash starts with `part`.

    The same answer also counts them, which detects a server that silently drops rows.
    """
    pattern = f"VALUES ?s {{ {' '.join(URIRef(subject).n3() for subject in subjects)} }} ?s ?p ?o"
    if part:
        text = 'CONCAT(STR(?p), IF(isBlank(?o), "", STR(?o)))'
        pattern += f" FILTER(STRSTARTS(MD5({text}), {Literal(part).n3()}))"
    count = f"SELECT (COUNT(*) AS ?n) WHERE {{ {pattern} }}"
    return f"SELECT ?s ?p ?o ?n WHERE {{ {{ {count} }} UNION {{ {pattern} }} }} LIMIT {MAX_ROWS}"


def triples(answer: Any) -> Graph:
    """The triples in a complete answer to `query`."""
    rows = answer["results"]["bindings"]
    counts = [int(row["n"]["value"]) for row in rows if "n" in row]
    if counts != [len(rows) - 1]:
        raise Incomplete("it left out some of the rows")
    graph = Graph(store="SimpleMemory", bind_namespaces="none")
    for row in rows:
        if "n" not in row:
            subject = row["s"]["value"]
            graph.add((_iri(subject), _iri(row["p"]["value"]), _object(subject, row["o"])))
    return graph


def _object(subject: str, term: dict[str, str]) -> URIRef | BNode | Literal:
    if term["type"] == "uri":
        return _iri(term["value"])
    if term["type"] == "bnode":
        # A label is valid in one answer only. Scoping it to the subject keeps the features
        # independent of the batch size.
        return BNode("b" + sha256(f"{subject} {term['value']}".encode()).hexdigest()[:32])
    language = term.get("xml:lang") or None
    datatype = _iri(term["datatype"]) if "datatype" in term and not language else None
    text = term["value"].encode(errors="backslashreplace").decode()  # JSON allows half a surrogate.
    return Literal(text, language, datatype, normalize=False)


def _iri(text: str) -> URIRef:
    return URIRef(_escaped(text, _FORBIDDEN))


def _escaped(text: str, characters: str) -> str:
    return re.sub(f"[{characters}]", lambda match: quote(match[0], safe=""), text)
