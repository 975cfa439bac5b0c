import asyncio
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from vicinal import Collection, VicinalError, server
from vicinal.server import create_app, schemas

TOKEN = "a-token-of-some-length"
BEARER = {"authorization": f"Bearer {TOKEN}"}


def client_of(docs, **settings):
    return TestClient(create_app(docs, **settings), "http://localhost:8000")


@pytest.fixture
def client(docs):
    return client_of(docs)


def ids(response):
    return [hit["id"] for hit in response.json()["hits"]]


@pytest.mark.parametrize("query", ["winter owl", "ежам", "绿茶", "badger", "a+b & %ff", ""])
def test_a_search_is_that_of_the_library_with_or_without_the_shortcut(client, docs, query):
    quick = client.get("/api/search", params={"q": query, "k": 3, "mode": "keyword"})
    usual = client.get("/api/search", params={"q": query, "k": 3, "mode": "keyword", "syntax": 0})
    assert (quick.content, dict(quick.headers)) == (usual.content, dict(usual.headers))
    found = schemas.Found.model_validate_json(quick.content).hits
    for ours, hit in zip(found, docs.search(query, 3, "keyword"), strict=True):
        assert (ours.id, ours.score, ours.title, ours.snippet) == (
            hit.id,
            hit.score,
            hit.title,
            hit.snippet,
        )
        assert (tuple(ours.highlights), ours.page) == (hit.snippet.highlights, hit.passage.page)
    assert ids(client.get("/api/search", params={"q": query})) == docs.search(query).ids


def test_filters_batches_and_unfinished_words(client):
    for where in ("year >= 2020", '{"year": {">=": 2020}}'):
        assert ids(client.get("/api/search", params={"q": "winter", "where": where})) == [
            "en/hedgehog"
        ]
    batch = {"queries": ["owl", "ёж"], "k": 1, "where": {"kind": ["bird", "beast"]}}
    results = client.post("/api/search", json=batch).json()["results"]
    assert [each["hits"][0]["id"] for each in results] == ["owl", "ёж"]
    for typed, run in (("owl hedg", "owl hedg*"), ("hedgehogs", "hedgehogs"), ("zeb", "zeb")):
        assert client.get("/api/search", params={"q": typed, "complete": 1}).json()["query"] == run


def test_the_other_reads(client, docs):
    def get(path, model, **given):
        return model.model_validate_json(client.get(f"/api/{path}", params=given).content)

    assert get("documents", schemas.Document, id="ёж").metadata["seen"] == "2024-01-02"
    assert get("documents", schemas.Document, id="book").passages[1].heading == "Setts"
    assert [hit.id for hit in get("similar", schemas.Hits, id="owl", k=2).hits] == docs.similar(
        "owl", 2
    ).ids
    assert get("suggest", schemas.Suggestion, q="wintre").suggestion == "winter"
    assert (
        get("explain", schemas.Explanation, q="owl", id="owl").score == docs.search("owl")[0].score
    )
    assert (
        get("facets", schemas.Facets, q="hedgehog ежи", mode="keyword").fields["kind"][0].count == 2
    )
    assert get("info", schemas.Info).documents == len(docs)
    assert str(Path.cwd()) not in client.get("/api/info").text
    (placed,) = client.post("/api/map", json={"ids": ["owl", "absent"]}).json()["points"]
    assert schemas.Point(**placed) in get("map", schemas.Points).points
    assert client.get("/api/health").json() == {"status": "ok"}


def test_it_sees_other_writers_and_tells_clients_no_paths(client, docs):
    Collection.open("docs").add({"id": "new", "text": "a zebra \ud800"})
    assert ids(client.get("/api/search?q=zebra&mode=keyword")) == ["new"]
    assert client.get("/api/documents?id=new").json()["text"] == "a zebra \ud800"
    Path("docs/manifest.json").write_text("{")
    for path in ("/api/search?q=zebra", "/api/health", "/api/info"):
        assert (client.get(path).status_code, "manifest" in client.get(path).text) == (503, False)


def test_writing_needs_the_setting_and_the_token(docs):
    body = {"documents": [{"id": "new", "text": "a zebra"}, "a yak"]}
    for client in (client_of(docs), client_of(docs, token=TOKEN)):
        assert "read-only" in client.post("/api/documents", json=body, headers=BEARER).text
        assert client.delete("/api/documents?id=owl", headers=BEARER).status_code == 403
    client, size = client_of(docs, token=TOKEN, write=True), len(docs)
    for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": TOKEN}):
        assert client.post("/api/documents", json=body, headers=headers).status_code == 401
        assert client.get("/api/search?q=owl", headers=headers).status_code == 401
    assert client.get("/api/health").status_code == client.get("/").status_code == 200
    bad = client.post("/api/documents", json={"documents": ["fine", {"text": 1}]}, headers=BEARER)
    assert (bad.status_code, "document 2" in bad.text, len(docs)) == (400, True, size)
    assert client.post("/api/documents", json=body, headers=BEARER).json()["changed"] == 2
    deleted = client.delete("/api/documents?id=new&id=absent", headers=BEARER).json()
    assert deleted == {"changed": 1, "documents": size + 1}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        *(({"host": host}, 200) for host in ("127.0.0.1:1", "[::1]:80", "LOCALHOST", "docs.test.")),
        *(({"host": host}, 403) for host in ("other.test", "localhost.other.test", "10.0.0.1", "")),
        ({"origin": "http://localhost:8000", "sec-fetch-site": "same-origin"}, 200),
        *(
            ({"origin": origin}, 403)
            for origin in ("http://localhost:9", "null", "http://other.test")
        ),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused(docs, headers, status):
    response = client_of(docs, allow_hosts=["docs.test"]).get(
        "/api/search?q=owl&mode=keyword", headers=headers
    )
    assert response.status_code == status
    assert not any(name.startswith("access-control") for name in response.headers)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("search", None, 422, "q: Field required"),
        ("search?q=a&k=1001", None, 422, "k: Input should be less than or equal to 1000"),
        ("search?q=" + "a" * 2001, None, 422, "at most 2000"),
        ("search?q=a&rerank=some/model", None, 422, "rerank"),
        ("search?q=a&semantic=/some/folder", None, 422, "semantic"),
        ("search?q=a&where=year+>", None, 400, "filter"),
        ("search?q=a&where={", None, 400, "JSON"),
        ("documents?id=absent", None, 404, "absent"),
        ("similar?id=absent", None, 404, "absent"),
        ("nothing", None, 404, "Not Found"),
        ("search", '{"queries": [%s""]}' % ('"",' * 1000), 422, "at most 1000"),
        ("search", '{"queries": [%s""], "k": 1000}' % ('"",' * 20), 422, "queries times k"),
        ("search", '{"queries": [NaN]}', 422, "queries.0"),
        ("search", '{"queries": [], "\\ud800": 1}', 422, "unicode"),
        ("search", '{"queries": [], "where": {"or": [%s{}]}}' % ("{}," * 9000), 422, "where is"),
        ("search", "[" * 100_000, 400, "parsing the body"),
        ("search", " " * (1 << 20) + "{}", 413, "larger than 1 MB"),
        ("search", iter([b" " * (1 << 20), b"{}"]), 413, "larger than 1 MB"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str | int) else "",
)
def test_bad_requests_name_the_cause(client, path, body, status, cause):
    json = {"content-type": "application/json"}
    response = client.request("POST" if body else "GET", f"/api/{path}", content=body, headers=json)
    assert (response.status_code, cause in response.json()["error"]) == (status, True), (
        response.text
    )


def test_the_reranker_is_the_server_s_own(docs, tiny):
    client = client_of(docs, rerank=tiny / "reranker")
    assert ids(client.get("/api/search?q=fox")) == docs.search("fox", rerank=tiny / "reranker").ids
    assert ids(client.get("/api/search?q=fox&rerank=false")) == docs.search("fox").ids
    assert client.get("/api/info").json()["reranker"] == "reranker"


def scores(found):
    return pytest.approx([hit["score"] for hit in found["hits"]])


def test_serve_reranks_as_deep_as_it_is_told(serve, tiny):
    url, docs = serve("--rerank", tiny / "reranker", "--rerank-depth", "3")
    served = scores(httpx2.get(f"{url.rstrip('/')}/api/search?q=fox", trust_env=False).json())
    assert docs.search("fox", rerank=tiny / "reranker", rerank_depth=3).scores.tolist() == served
    assert docs.search("fox", rerank=tiny / "reranker").scores.tolist() != served


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
@pytest.mark.parametrize("feedback", [True, False])
def test_feedback_is_as_asked(client, docs, mode, feedback):
    asked = {"mode": mode, "feedback": feedback}
    served = scores(client.get("/api/search", params=asked | {"q": "winter fox"}).json())
    assert docs.search("winter fox", **asked).scores.tolist() == served
    assert docs.search("winter fox", mode=mode, feedback=not feedback).scores.tolist() != served


def test_it_does_not_start_unsafely_or_on_a_port_that_is_taken(docs):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for settings, cause in (
            ({"host": "0.0.0.0"}, "needs a token"),
            ({"write": True}, "needs a token"),
            ({"token": "short"}, "12 or more"),
            ({}, "cannot listen on 127.0.0.1"),
        ):
            with pytest.raises(VicinalError, match=cause):
                server.serve(docs, port=taken.getsockname()[1], **settings)


def test_generated_requests_never_fail_the_server(serve):
    url, _ = serve("--write", token=TOKEN)
    checks = "not_a_server_error,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}openapi.json"]
    options = [
        "--checks",
        checks,
        "--max-examples",
        "40",
        "--seed",
        "0",
        "-H",
        f"Authorization: Bearer {TOKEN}",
    ]
    done = subprocess.run([*command, *options], capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stdout[-4000:]


def test_a_document_goes_back_in_as_it_came_out(docs):
    client = client_of(docs, token=TOKEN, write=True)
    for id_ in ("owl", "book"):
        before, given = docs.get(id_), client.get(f"/api/documents?id={id_}", headers=BEARER).json()
        assert client.post("/api/documents", json={"documents": [given]}, headers=BEARER).is_success
        assert docs.get(id_) == before


def test_it_is_guarded_wherever_it_is_mounted(docs):
    (outer := FastAPI()).mount(
        "/docs", create_app(docs, token=TOKEN, allow_hosts=["Proxy.test:8443"])
    )
    client = TestClient(outer, "http://proxy.test:8443")
    assert client.get("/docs/api/search?q=owl").status_code == 401
    assert ids(client.get("/docs/api/search?q=owl", headers=BEARER))[0] == "owl"


def test_searches_that_arrive_together_each_get_their_own_answer(docs):
    asked = [
        {"q": q, "k": k, "mode": "keyword"} for q in ("owl", "", "ёж fox", "winter") for k in (1, 5)
    ]

    async def ask_at_once():
        transport = httpx2.ASGITransport(create_app(docs))
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await asyncio.gather(*(client.get("/api/search", params=each) for each in asked))

    alone = [client_of(docs).get("/api/search", params=each | {"syntax": 0}) for each in asked]
    assert [reply.json() for reply in asyncio.run(ask_at_once())] == [
        reply.json() for reply in alone
    ]
