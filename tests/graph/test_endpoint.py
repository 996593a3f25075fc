"""Every server here is started by the test, on loopback."""

import json
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from shillbench.config.plan import Plan
from shillbench.core.errors import InputError
from shillbench.graph.coverage import coverage
from shillbench.graph.settings import FeatureRules
from shillbench.graph.sources import endpoint, sparql
from shillbench.pipeline.wiring import JobSettings

ITEMS = list("abcdef")
TRIPLES = "".join(
    [
        *(f"<http://x/{i}> <http://x/p> <http://x/o{n % 2}> .\n" for n, i in enumerate("abcd")),
        *(f'<http://x/o0> <http://x/q> "value {n}"@en .\n' for n in range(40)),
        "<http://x/o1> <http://x/q> _:blank .\n",
        '<http://x/a> <http://x/year> "-0038"^^<http://www.w3.org/2001/XMLSchema#gYear> .\n',
        '<http://x/a> <http://x/says> "a \\"line\\"\\r\\nand \\\\ \u2013 another" .\n',
        "<http://x/b> <http://x/p> <http://x/AC%2fDC> .\n",
        "<http://x/AC%2fDC> <http://x/q> <http://x/rock> .\n",
        "<http://x/e> <http://dbpedia.org/ontology/wikiPageRedirects> <http://x/A\u2013B> .\n",
        "<http://x/A\u2013B> <http://x/p> <http://x/o1> .\n",
        "<http://x/%22Why%22%3F> <http://x/p> <http://x/o1> .\n",
    ]
)
WIKIDATA = """
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix wdtn: <http://www.wikidata.org/prop/direct-normalized/> .
@prefix schema: <http://schema.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
wd:Q1 owl:sameAs wd:Q2 ; schema:version 7 ; schema:dateModified "2020" ; wikibase:timestamp 5 .
wd:Q2 wdt:P57 wd:Q9 ; rdfs:label "Heat"@en ; schema:description "film"@en ; schema:version 8 ;
    <http://www.w3.org/2004/02/skos/core#altLabel> "The Heat"@en ; wikibase:sitelinks 3 ;
    p:P57 <http://www.wikidata.org/entity/statement/Q2-1> ; wdtn:P214 <http://x/viaf> ;
    a wikibase:Item, <http://www.wikidata.org/prop/novalue/P40> .
wd:Q3 wdt:P57 wd:Q9 ; schema:description "film"@en ; <http://x/shelf> "A" .
wd:Q4 rdfs:label "Nothing more"@en ; schema:version 9 ; wikibase:statements 0 .
wd:Q9 wdt:P19 wd:Q10 ; rdfs:label "Mann"@en ; wikibase:identifiers 2 .
<http://x/f> rdfs:label "Not Wikidata's"@en .
"""


class Stub(HTTPServer):
    """Answers from a real store, except where the next of its `faults` spoils the answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/sparql"
        self.store, self.queries, self.faults, self.cap = Store(), [], [], None
        self.agents = set()
        self.store.load(TRIPLES, RdfFormat.N_TRIPLES)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        [query] = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["query"]
        self.server.queries.append(query)
        self.server.agents.add(self.headers["User-Agent"])
        fault = self.server.faults.pop(0) if self.server.faults else {}
        answer = json.loads(
            self.server.store.query(query).serialize(format=QueryResultsFormat.JSON)
        )
        rows = answer["results"]["bindings"][: self.server.cap]
        if fault:  # It lacks every triple, and only the fault gives that away.
            rows = [{"n": {"type": "literal", "value": "0"}}]
        body = fault.get("body", json.dumps({"results": {"bindings": rows}})).encode()
        headers = {"Content-Type": "application/sparql-results+json", "Content-Length": len(body)}
        self.send_response(fault.get("status", 200))
        for name, value in (headers | fault.get("headers", {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def sleeps(monkeypatch):
    waited = []
    monkeypatch.setattr(time, "sleep", waited.append)
    return waited


@pytest.fixture
def stub(sleeps):
    with Stub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def expected(read, write, content):
    return content(read(ITEMS, graph=write("g.nt", TRIPLES)))


@pytest.fixture
def oxigraph(write, tmp_path):
    program = shutil.which("oxigraph", path=Path(sys.executable).parent) or shutil.which("oxigraph")
    if not program:
        pytest.skip("no SPARQL server: pip install oxigraph")
    store = ["--location", tmp_path / "store"]
    subprocess.run([program, "load", *store, "--file", write("load.nt", TRIPLES)], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [program, "serve-read-only", *store, "--bind", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "Listening" in server.stderr.readline()
            yield f"http://{address}/query", server
        finally:
            server.kill()


def test_a_real_server_gives_the_dumps_triples(oxigraph, read, content, expected, monkeypatch):
    url, server = oxigraph
    assert content(read(ITEMS, endpoint=url, endpoint_pause=0)) == expected
    monkeypatch.setattr(sparql, "MAX_ROWS", 12)
    assert content(read(ITEMS, endpoint=url, endpoint_pause=0, snapshot="small")) == expected
    server.kill()
    assert content(read(ITEMS, endpoint=url)) == expected


def test_queries_are_batched_and_paced(stub, sleeps, read, content, expected):
    assert content(read(ITEMS, endpoint=stub.url, endpoint_batch=4, endpoint_pause=3)) == expected
    assert "<http://x/a> <http://x/b> <http://x/c> <http://x/d> }" in stub.queries[0]
    assert sleeps == [3] * len(stub.queries)


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 206},
        {"status": 500},
        {"status": 413},
        {"headers": {"X-SQL-State": "S1TAT"}},
        {"headers": {"X-SPARQL-Anytime": "timeout=30000"}},
        {"headers": {"X-SPARQL-MaxRows": "10000"}},
        {"headers": {"Content-Length": 9999}},
        {"body": '{"results": {"bindings": [ java.util.concurrent.TimeoutException'},
        {"body": '{"results": {"bindings": []}}'},
    ],
)
def test_an_incomplete_answer_halves_the_batch(stub, read, content, expected, fault):
    stub.faults = [fault]
    assert content(read(ITEMS, endpoint=stub.url)) == expected
    assert "{ <http://x/a> <http://x/b> <http://x/c> }" in stub.queries[1]


def test_rows_cut_off_silently_are_fetched_in_parts(stub, read, content, expected):
    stub.cap = 5
    assert content(read(ITEMS, endpoint=stub.url)) == expected
    assert not any("OFFSET" in query for query in stub.queries)


def test_a_busy_server_is_waited_for(stub, sleeps, read, content, expected):
    stub.faults = [{"status": 429, "headers": {"Retry-After": "37"}}]
    stub.faults += [{"status": 503}, {"status": 504}]
    assert content(read(ITEMS, endpoint=stub.url, endpoint_pause=0)) == expected
    assert [seconds for seconds in sleeps if seconds] == [37, 4, 8]


def test_a_failed_run_resumes_and_later_runs_are_offline(stub, read, content, expected):
    stub.faults = [{}, *[{"status": 503}] * (endpoint.RETRY.total + 1)]
    with pytest.raises(InputError, match=r"status 503.*run again"):
        read(ITEMS, endpoint=stub.url, endpoint_batch=2)
    stub.queries.clear()
    assert content(read(ITEMS, endpoint=stub.url)) == expected
    assert not any("<http://x/a>" in query for query in stub.queries)
    stub.queries.clear()
    assert content(read(ITEMS, endpoint=stub.url)) == expected
    assert not stub.queries


def test_a_new_snapshot_sees_a_changed_graph(stub, read):
    read("a", endpoint=stub.url)
    stub.store.update("INSERT DATA { <http://x/a> <http://x/new> 1 }")
    assert "http://x/new" not in read("a", endpoint=stub.url).predicates
    assert "http://x/new" in read("a", endpoint=stub.url, snapshot="second").predicates


@pytest.mark.parametrize(
    ("fault", "message", "most_queries"),
    [
        ({"status": 206}, "no whole answer on http://x/a: status 206", 5),
        ({"status": 403, "body": "Not for you"}, "status 403 .'Not for you'", 1),
        ({"headers": {"Content-Type": "text/html"}}, "text/html", 1),
        ({"status": 301, "headers": {"Location": "/new"}}, "Set `endpoint` to /new", 1),
    ],
)
def test_a_lasting_fault_stops_soon_and_keeps_nothing(
    stub, read, tmp_path, fault, message, most_queries
):
    stub.faults = [fault] * 99
    with pytest.raises(InputError, match=message):
        read(ITEMS, endpoint=stub.url)
    assert len(stub.queries) == most_queries
    assert not list(tmp_path.glob("downloads/**/*.gz"))


def test_a_server_that_is_down_is_named(sleeps, read):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="does not answer"):
            read("a", endpoint=f"http://127.0.0.1:{silent.getsockname()[1]}/")


def test_a_damaged_snapshot_is_named(stub, read, tmp_path):
    read("a", endpoint=stub.url)
    next(tmp_path.glob("downloads/**/*.gz")).write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        read("a", endpoint=stub.url)


def test_entities_are_escaped_and_found_under_the_stores_spelling(stub, read, write):
    entities = [
        "http://x/A%E2%80%93B",
        'http://x/"Why"?',
        "http://x/none> <http://x/a",
        "http://x/none> } ?s ?p ?o } #",
        r"http://x/none\u003E \u003Chttp://x/a",
        "http://x/100%[1]#a#b",
        "not an address",
    ]
    mapping = write("odd.tsv", "".join(f"{n}\t{entity}\n" for n, entity in enumerate(entities)))
    graph = read("0123456", mapping=mapping, endpoint=stub.url)
    assert (graph.described().tolist(), len(graph.first)) == (["0", "1"], 2)


@pytest.mark.parametrize("source", ["endpoint", "graph"])
def test_wikidata_gives_its_facts_alone_and_its_redirects_are_followed(stub, read, write, source):
    stub.store.load(WIKIDATA, RdfFormat.TURTLE)
    mapping = write("wd.tsv", "1\twd:Q1\n3\twd:Q3\n4\twd:Q4\n5\thttp://x/f\n")
    where = {source: stub.url if source == "endpoint" else write("wd.ttl", WIKIDATA)}
    graph = read("1345", mapping=mapping, **where)
    assert (graph.described().tolist(), graph.notes["redirected"]) == (["1", "3", "5"], ["1"])
    noisy = FeatureRules(predicates={"noisy": ["schema:version"]})  # As was once needed.
    uses = {p["predicate"]: p["uses"] for p in coverage(graph, graph.items, noisy)["predicates"]}
    assert uses == {"wdt:P57": 2, "http://x/shelf": 1, "rdfs:label": 1}
    assert graph.predicates[graph.second[:, 1]].tolist() == [
        "http://www.wikidata.org/prop/direct/P19"
    ]
    assert not any("statement" in query for query in stub.queries)


@pytest.mark.parametrize("source", ["endpoint", "graph"])
def test_an_entity_that_is_encoded_twice_is_found(stub, read, write, source):
    triples = "".join(
        f"<http://x/{name}> <http://x/p> <http://x/{n}> .\n"
        for n, name in enumerate(["Caf\xe9", "Th%C3%A9", "Why%3F", "85%25_true", "100%25Fat"])
    )
    stub.store.load(triples, RdfFormat.N_TRIPLES)
    names = ["Caf%25C3%25A9", "Th%25C3%25A9", "Why%253F", "85%2525_true", "100%25Fat"]
    mapping = write("twice.tsv", "".join(f"{n}\thttp://x/{name}\n" for n, name in enumerate(names)))
    where = {source: stub.url if source == "endpoint" else write("g.nt", triples)}
    assert read("01234", mapping=mapping, **where).first[:, 0].tolist() == [0, 1, 2, 3, 4]


def test_the_contact_goes_to_the_endpoint_and_not_into_the_results(stub, read):
    settings = {"endpoint": stub.url, "endpoint_contact": "https://example.org/lab; a@example.org"}
    plan = Plan.of({"datasets": {"demo": settings}})
    assert "a@example.org" not in str(JobSettings(plan).tables(None))
    source = JobSettings(plan).graph(SimpleNamespace(dataset="demo"))["source"]
    read("a", **{key: source[key] for key in settings})
    [agent] = stub.agents
    assert re.fullmatch(r"shillbench-bot/\S+ \(\S+/lab; a@example.org\) python-requests/\S+", agent)


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize(
    ("contact", "advice"),
    [(None, "set the dataset's `endpoint_contact`"), ("a@example.org", "raise `endpoint_pause`")],
)
def test_a_refusal_names_the_contact_setting(stub, read, status, contact, advice):
    stub.faults = [{"status": status}] * 99
    with pytest.raises(InputError, match=f"status {status}.*{advice}"):
        read("a", endpoint=stub.url, endpoint_contact=contact)


@pytest.mark.parametrize("contact", ["", "a@example.org\nHost: b", "Zo\xeb", "me (a@example.org)"])
def test_a_contact_that_no_header_can_hold_is_refused(stub, read, contact):
    with pytest.raises(InputError, match="endpoint_contact: expected an e-mail"):
        read("a", endpoint=stub.url, endpoint_contact=contact)
    assert not stub.queries
