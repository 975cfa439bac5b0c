"""What the terminal and HTTP add to each call. Its peer is the same call from Python."""

import sys
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.inputs import corpora, runs_of_words
from benchmarks.measuring import Report, best_times, run_process
from benchmarks.serving import started
from vicinal import Collection

QUERIES = 50


CALLS = {
    "search": lambda docs, q, id: docs.search(q).to_dicts(),
    "facets": lambda docs, q, id: docs.facets(q),
    "suggest": lambda docs, q, id: docs.suggest(q),
    "explain": lambda docs, q, id: docs.explain(q, id),
    "similar": lambda docs, q, id: docs.similar(id).to_dicts(),
    "documents": lambda docs, q, id: docs.get(id),
}


def run(report: Report, scratch: Path, names: list[str]) -> None:
    for label, language, documents in corpora(names):
        (docs := Collection.create(scratch / label)).add(documents)
        queries = runs_of_words(documents, language, 5, QUERIES)
        asked = [(f"{q}x", each["_id"]) for q, each in zip(queries, documents, strict=False)]
        with started(["-m", "vicinal", "serve", docs.path]) as (url, _):
            server = HTTPConnection(url.removeprefix("http://"))
            figures = [_route(server, docs, route, asked) for route in CALLS]
        report.note(f"{label}, ms from Python / by HTTP", ", ".join(figures))
        commands = {
            "search": asked[0][:1],
            "similar": asked[0][1:],
            "info": [],
            "check": [],
            "export": [],
        }
        command = [sys.executable, "-m", "vicinal"]
        trials = {
            n: partial(partial, run_process, [*command, n, docs.path, *a])
            for n, a in commands.items()
        }
        figures = [f"{name} {seconds:.2f}" for name, seconds in best_times(trials, 1).items()]
        report.note(f"{label}, s in the terminal", ", ".join(figures))


def _route(server: HTTPConnection, docs: Collection, route: str, asked) -> str:
    names = {"explain": ("q", "id"), "similar": ("id",), "documents": ("id",)}.get(route, ("q",))

    def by_http() -> None:
        for query, id_ in asked:
            values = {"q": query, "id": id_}
            server.request("GET", f"/api/{route}?{urlencode({n: values[n] for n in names})}")
            (reply := server.getresponse()).read()
            if reply.status != 200:
                raise RuntimeError(f"{route} gave {reply.status}")

    calls = {"Python": lambda: [CALLS[route](docs, *each) for each in asked], "HTTP": by_http}
    times = best_times({name: lambda call=call: call for name, call in calls.items()}, 2)
    return f"{route} " + " / ".join(f"{1000 * each / len(asked):.2f}" for each in times.values())
