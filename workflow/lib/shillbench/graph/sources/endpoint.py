"""A polite client of a SPARQL endpoint: one query at a time, and only whole answers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import requests
from rdflib import Graph
from requests.adapters import HTTPAdapter, Retry

from shillbench.core.bundle import VERSION
from shillbench.core.errors import InputError
from shillbench.core.withheld import redacted, shown_address
from shillbench.graph.sources import sparql
from shillbench.graph.sources.sparql import Incomplete

RETRY = Retry(
    total=6,
    connect=3,
    read=2,
    backoff_factor=2,
    status_forcelist=(429, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)
"""It honours Retry-After."""
TIMEOUT = (20, 180)
"""Seconds to connect and to answer. DBpedia gives up after 120."""
TOO_MUCH = (206, 413, 414, 500, 504)
"""Virtuoso and Wikidata report a query that ran out of time as 500."""
PARTIAL_HEADERS = ("X-SPARQL-Anytime", "X-SPARQL-MaxRows")
MAX_SPLITS = 2


@dataclass
class Endpoint:
    """`batch` is the most entities in a query, and `pause` the seconds between two."""

    url: str
    batch: int
    pause: float
    contact: str | None = None

    def answers(self, subjects: list[str]) -> Iterator[tuple[list[str], Graph]]:
        """Batches of the subjects, each with all its triples."""
        size, done = self.batch, 0
        with requests.Session() as session:
            session.headers["Accept"] = "application/sparql-results+json"
            session.headers["User-Agent"] = _user_agent(self.contact)
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            while asked := subjects[done : done + size]:
                try:
                    graph = self._ask(session, sparql.query(asked))
                except Incomplete:
                    if len(asked) > 1:
                        size = len(asked) // 2
                        continue
                    graph = self._in_parts(session, asked[0], "")
                yield asked, graph
                size, done = min(size + 1, self.batch), done + len(asked)

    def _in_parts(self, session: requests.Session, subject: str, within: str) -> Graph:
        """Split one entity's triples by their hash, since Virtuoso refuses a deep OFFSET."""
        graph = Graph(store="SimpleMemory", bind_namespaces="none")
        for part in (f"{within}{digit:x}" for digit in range(16)):
            try:
                found = self._ask(session, sparql.query([subject], part))
            except Incomplete as cause:
                if len(part) == MAX_SPLITS:
                    raise self._failure(f"gave no whole answer on {subject}: {cause}") from None
                found = self._in_parts(session, subject, part)
            graph.addN((*triple, graph) for triple in found)
        return graph

    def _ask(self, session: requests.Session, query: str) -> Graph:
        time.sleep(self.pause)
        try:
            response = session.post(
                self.url, {"query": query}, timeout=TIMEOUT, allow_redirects=False
            )
        except requests.exceptions.ChunkedEncodingError:
            raise Incomplete("the answer broke off") from None
        except requests.RequestException as error:
            raise self._failure(f"does not answer ({error})") from None
        self._require_whole(response)
        try:
            return sparql.triples(response.json())
        except (ValueError, KeyError, TypeError):
            raise Incomplete("the answer broke off or is not SPARQL results") from None

    def _require_whole(self, response: requests.Response) -> None:
        # Redacted before it is cut, since half a token would not be recognised.
        body = redacted(response.content[:10_000].decode(errors="replace"), {"endpoint": self.url})
        said = " ".join(body[:200].split())
        status = f"status {response.status_code}" + (f" ({said!r})" if said else "")
        if response.is_redirect:
            moved = response.headers["Location"]
            raise self._error(f"has moved. Set `endpoint` to {moved}.")
        if response.status_code in TOO_MUCH:
            raise Incomplete(status)
        if response.status_code in (403, 429):
            advice = (
                "It was sent `endpoint_contact`, so check that, and raise `endpoint_pause`"
                if self.contact
                else "Wikimedia and others refuse clients that name no one to contact: set the "
                "dataset's `endpoint_contact` to your e-mail or web address"
            )
            raise self._failure(f"answered with {status}", f"{advice}. Then run again")
        if response.status_code != 200:
            raise self._failure(f"answered with {status}")
        if response.headers.get("X-SQL-State") == "S1TAT":
            raise Incomplete("it ran out of time")
        if marks := [name for name in PARTIAL_HEADERS if name in response.headers]:
            raise Incomplete(f"the answer is marked {marks[0]}")
        if "json" not in (kind := response.headers.get("Content-Type", "no content type")):
            raise self._failure(f"answered with {kind}, and not with SPARQL results in JSON")

    def _failure(
        self, cause: str, advice: str = "Check the address, or run again later"
    ) -> InputError:
        return self._error(
            f"{cause}. {advice}: the answers so far are kept, and the run goes on from there."
        )

    def _error(self, text: str) -> InputError:
        """What a server or the HTTP library says may repeat a token in the address."""
        text = redacted(text, {"endpoint": self.url})
        return InputError(f"endpoint: {shown_address(self.url)} {text}")


def _user_agent(contact: str | None) -> str:
    """In the form that the Wikimedia Foundation's User-Agent policy asks for."""
    about = contact or "offline research on recommender systems"
    return f"shillbench-bot/{VERSION} ({about}) {requests.utils.default_user_agent()}"
