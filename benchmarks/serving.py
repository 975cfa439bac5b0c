"""`vicinal serve` on en, beside a bare FastAPI route. It needs wrk."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import psutil

from benchmarks.inputs import WORKLOADS, read_corpus
from benchmarks.measuring import Report
from vicinal import Collection

TOKEN = "only-for-the-benchmark"
SCRIPT = """
local paths, at = {}, 0
for line in io.lines("%s") do paths[#paths + 1] = line end
function request() at = at %% #paths + 1; return wrk.format("GET", paths[at]) end
function done(summary, latency)
  local e = summary.errors
  print("RESULT", summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout)
end
"""
BARE = """
import json, sys, fastapi, uvicorn
app, body, reply = fastapi.FastAPI(), sys.argv[1].encode(), json.loads(sys.argv[1])
async def as_bytes():
    return fastapi.Response(body, media_type="application/json")
async def as_dict():
    return reply
app.get("/api/search")(globals()[sys.argv[2]])
uvicorn.run(app, port=int(sys.argv[4]), log_level="warning", access_log=False,
    proxy_headers=False, server_header=False)
"""


class Load(NamedTuple):
    rate: float
    p50: float
    p99: float
    errors: float

    def __str__(self) -> str:
        return f"{self.rate:,.0f}/s, p50 {self.p50:.2f} ms, p99 {self.p99:.2f} ms"


def run(report: Report, scratch: Path, names: list[str]) -> None:
    documents, docs = read_corpus("en"), Collection.create(scratch / "en")
    docs.add(documents)
    paths = [f"/api/search?{urlencode({'q': query})}" for query in WORKLOADS["en"].queries()]
    (scratch / "paths").write_text("\n".join(paths))
    (script := scratch / "load.lua").write_text(SCRIPT % (scratch / "paths"))
    command = ["-m", "vicinal", "serve", docs.path]
    with started(command) as (ours, _):
        replies = sorted((urlopen(ours + path).read() for path in paths[-200:]), key=len)
        usual = replies[len(replies) // 2].decode()
        report.note("just started", f"{_load(ours, script, 8, 2)}; replies of {len(usual):,} bytes")
        with started(["-c", BARE, usual, "as_bytes"]) as (bare, _):
            rounds = [[_load(url, script, 8, 3) for url in (ours, bare)] for _ in range(4)]
        with started(["-c", BARE, usual, "as_dict"]) as (bare, _):
            report.note("a route that returns a fixed dict", str(_load(bare, script, 8, 3)))
        report.note("one client", str(_load(ours, script, 1, 2)))
    served, fixed = map(max, zip(*rounds, strict=True))
    figures = f"vicinal {served}; bare {fixed}"
    report.at_least("of a bare route's rate", served.rate / fixed.rate, 0.4, figures)
    with started([*command, "--write", "--token", TOKEN]) as (url, server):
        _endure(report, url, script, server, docs, documents)


def _endure(report: Report, url, script, server, docs: Collection, documents: list) -> None:
    """Two writers replace documents, one through the API and one from outside."""
    sizes, failures, is_over = [], [], threading.Event()
    headers = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}

    def write() -> None:
        try:
            while not is_over.wait(0.05):
                some = documents[len(sizes) * 200 :][:200]
                body = json.dumps({"documents": some[:100]}).encode()
                urlopen(Request(f"{url}/api/documents", body, headers)).read()
                docs.add(some[100:], threads=1)
                sizes.append(server.memory_info().rss - server.memory_info().shared)
        except Exception as error:
            failures.append(error)

    (writer := threading.Thread(target=write)).start()
    load = _load(url, script, 32, 60, "-H", f"Authorization: Bearer {TOKEN}")
    is_over.set()
    writer.join()
    figures = f"{load}; {2 * len(sizes)} commits, leaving {docs.info()['segments']} segments"
    report.at_most("errors of 32 clients during writes", load.errors + len(failures), 0, figures)
    early, late = max(sizes[: len(sizes) // 3]), max(sizes[-len(sizes) // 3 :])
    figures = f"{early / 1e6:.0f} and {late / 1e6:.0f} MB"
    usual = [median(part) / 1e6 for part in (sizes[: len(sizes) // 3], sizes[-len(sizes) // 3 :])]
    report.note("median memory of those thirds", "{:.0f} and {:.0f} MB".format(*usual))
    report.at_most("peak memory, the last third over the first", late / early, 1.1, figures)


@contextmanager
def started(arguments: list) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(list(map(str, [sys.executable, *arguments, "--port", port]))) as server:
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}", psutil.Process(server.pid)
        finally:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _load(url: str, script: Path, clients: int, seconds: int, *options: str) -> Load:
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}s", "-s", script, *options, url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return Load(*map(float, re.search("RESULT(.*)", output)[1].split()))
