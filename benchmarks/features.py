"""Each feature of keyword search beside tantivy, in each language and at three sizes."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tantivy

from benchmarks import peers
from benchmarks.inputs import corpora, runs_of_words
from benchmarks.measuring import Report, best_times
from vicinal import Collection

QUERIES = 200


def run(report: Report, scratch: Path, names: list[str]) -> None:
    Collection.create().add("loads the kernels")
    for label, language, documents in corpora(names):
        (home := scratch / label).mkdir()
        docs, peer = Collection.create(home / "ours"), peers.Tantivy(language, documents)
        docs.add(each | {"kind": row % peers.KINDS} for row, each in enumerate(documents))
        peer.build(home / "theirs", 2, with_rows=True)
        race = partial(_race, report, label, docs.path)
        features = _features(peer, language)
        for name, (size, ours, theirs) in features.items():
            race(name, runs_of_words(documents, language, size, QUERIES), ours, theirs)
        _change(report, label, docs, peer, documents)
        race("after those", runs_of_words(documents, language, 5, QUERIES), *features["plain"][1:])
        shutil.rmtree(home)


def _features(peer: peers.Tantivy, language: str) -> dict[str, tuple[int, Callable, Callable]]:
    """The words of a query, and our search and theirs."""
    schema, cut = peer.index.schema, 1 if language == "zh" else 4

    def ours(form: str = "{}", **settings) -> Callable:
        return lambda docs, query: docs.search(form.format(query), syntax=True, **settings).ids

    def theirs(form: str = "{}") -> Callable:
        return lambda query: peer.run(peer.parse(query, form))

    def their_prefix(query: str) -> None:
        peer.run(tantivy.Query.fuzzy_term_query(schema, "text", query[:cut], 0, prefix=True))

    def their_snippets(query: str) -> None:
        searcher, parsed = peer.searcher, peer.parse(query)
        snippets = tantivy.SnippetGenerator.create(searcher, parsed, schema, "text")
        for _, address in searcher.search(parsed, 10, count=False).hits:
            snippets.snippet_from_doc(searcher.doc(address)).highlighted()

    def their_facets(query: str) -> None:
        peer.searcher.aggregate(peer.parse(query), {"kinds": {"terms": {"field": "kind"}}})

    def their_opening(query: str) -> None:
        tantivy.Index.open(str(peer.path)).searcher().search(peer.parse(query), 10, count=False)

    return {
        "plain": (5, ours(), theirs()),
        "60 words": (60, ours(), theirs()),
        "phrase": (2, ours('"{}"'), theirs('"{}"')),
        "prefix": (1, lambda docs, q: docs.search(f"{q[:cut]}*", syntax=True).ids, their_prefix),
        "narrow filter": (5, ours(where={"kind": 3}), theirs("+({}) +kind:3")),
        "wide filter": (5, ours(where={"kind": {"<": 10}}), theirs("+({}) +kind:[0 TO 9]")),
        "snippets": (5, lambda docs, query: docs.search(query).to_dicts(), their_snippets),
        "facets": (5, lambda docs, query: docs.facets(query, ["kind"]), their_facets),
        "opening": (4, lambda docs, q: Collection.open(docs.path).search(q).ids, their_opening),
    }


def _race(report: Report, label: str, path: Path, name: str, queries, ours, theirs) -> None:
    """Ours is on a collection just opened, so that first uses of terms and fields count."""
    queries = queries[: 10 if name == "opening" else 50 if name == "60 words" else None]
    cleaned = list(map(peers.clean, queries))

    def our_trial(passes_before: int):
        docs = Collection.open(path)
        for query in queries * passes_before:
            ours(docs, query)
        return lambda: [ours(docs, query) for query in queries]

    trials = {"ours": partial(our_trial, 0), "theirs": lambda: lambda: list(map(theirs, cleaned))}
    times = best_times(trials | {"warm": partial(our_trial, 1)}, 3)
    _compare(report, f"{label}, {name}", times, len(queries))


def _change(report: Report, label: str, docs: Collection, peer: peers.Tantivy, documents) -> None:
    """Forty commits, each of which replaces a two-hundredth of the documents, with their merges."""
    batches = [range(start, len(documents), 200) for start in range(40)]

    def ours() -> None:
        for rows in batches:
            docs.add([documents[row] for row in rows])

    times = best_times({"ours": lambda: ours, "theirs": lambda: partial(peer.replace, batches)}, 1)
    _compare(report, f"{label}, replacing", times, len(batches))


def _compare(report: Report, job: str, times: dict[str, float], count: int) -> None:
    figures = ", ".join(
        f"{name} {1000 * seconds / count:.3f} ms" for name, seconds in times.items()
    )
    report.at_least(job, times["theirs"] / times["ours"], 1, figures)
