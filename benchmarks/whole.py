"""The whole job beside the embedded databases: store and index, then find texts; and hybrid search.

They get the analysis that they offer, and queries without punctuation or stop words.
"""

import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, IvfHnswSq

from benchmarks import peers
from benchmarks.inputs import corpora, runs_of_words
from benchmarks.measuring import Report, best_times
from vicinal import Collection

QUERIES = 50


def run(report: Report, scratch: Path, names: list[str]) -> None:
    for label, language, documents in corpora(names):
        engines = {"vicinal": _Vicinal(), "LanceDB": _Lance(language), "FTS5": _Fts5(language)}

        def building(name: str, engines=engines, documents=documents):
            shutil.rmtree(scratch / name, ignore_errors=True)
            (scratch / name).mkdir()
            return partial(engines[name].build, scratch / name, documents)

        rounds = 3 if len(documents) < 100_000 else 1
        _compare(report, f"{label}, indexing", {n: partial(building, n) for n in engines}, rounds)
        queries = runs_of_words(documents, language, 5, QUERIES)
        trials = {name: partial(engine.searching, queries) for name, engine in engines.items()}
        _compare(report, f"{label}, {QUERIES} searches", trials, 2)
        if label == language:
            _hybrid(report, label, engines["vicinal"].docs, engines["LanceDB"], documents, queries)


def _hybrid(report: Report, label: str, docs: Collection, lance, documents, queries) -> None:
    """LanceDB is given our vectors, of documents and of queries."""
    docs.reindex(semantic="lsi")
    lance.add_vectors(documents, np.array([docs.vector(each["_id"]) for each in documents]))
    embedded = [(peers.clean(q), vector) for q in queries if (vector := docs.embed(q)).any()]

    def ours():
        opened = Collection.open(docs.path)
        return lambda: [opened.search(query).to_dicts() for query, _ in embedded]

    trials = {"vicinal": ours, "LanceDB": lambda: partial(lance.hybrid, embedded)}
    _compare(report, f"{label}, {len(embedded)} hybrid searches", trials, 2)


def _compare(report: Report, job: str, trials, rounds: int) -> None:
    times = best_times(trials, rounds)
    figures = ", ".join(f"{name} {1000 * seconds:,.1f} ms" for name, seconds in times.items())
    ours = times.pop("vicinal")
    report.at_least(job, min(times.values()) / ours, 1, figures)


class _Vicinal:
    def build(self, path: Path, documents: list[dict[str, str]]) -> None:
        self.docs = Collection.create(path)
        self.docs.add(documents)

    def searching(self, queries: list[str]):
        docs = Collection.open(self.docs.path)
        return lambda: [[hit.text for hit in docs.search(query)] for query in queries]


class _Lance:
    def __init__(self, language: str) -> None:
        pairs = {"base_tokenizer": "ngram", "ngram_min_length": 2, "ngram_max_length": 2}
        name = {"en": "English", "ru": "Russian"}.get(language)
        analysis = {"language": name} if name else {"stem": False, "remove_stop_words": False}
        # It keeps no positions of pairs.
        self._index = FTS(**analysis, **(pairs if language == "zh" else {"with_position": True}))

    def build(self, path: Path, documents: list[dict[str, str]]) -> None:
        self._store = lancedb.connect(path)
        self._create(pa.Table.from_pylist(documents))

    def searching(self, queries: list[str]):
        search = partial(self._table.search, query_type="fts")
        cleaned = list(map(peers.clean, queries))
        return lambda: [search(query).limit(10).to_list() for query in cleaned]

    def add_vectors(self, documents: list[dict[str, str]], vectors: np.ndarray) -> None:
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        self._create(pa.Table.from_pylist(documents).append_column("vector", column))
        self._table.create_index("vector", config=IvfHnswSq(ef_construction=64))

    def hybrid(self, embedded: list[tuple[str, np.ndarray]]) -> None:
        for query, vector in embedded:
            search = self._table.search(query_type="hybrid").vector(vector).text(query)
            search.select(["_id", "text"]).limit(10).to_list()

    def _create(self, table: pa.Table) -> None:
        self._table = self._store.create_table("docs", table, mode="overwrite")
        self._table.create_index("text", config=self._index)


class _Fts5:
    """It stems only English. Chinese goes in with its characters apart, and a word is a phrase."""

    def __init__(self, language: str) -> None:
        self._tokenizer = "porter unicode61" if language == "en" else "unicode61"
        self._spaced = " ".join if language == "zh" else str

    def build(self, path: Path, documents: list[dict[str, str]]) -> None:
        self._path = path / "docs.db"
        columns = f"id unindexed, source unindexed, text, tokenize='{self._tokenizer}'"
        rows = ((each["_id"], each["source"], self._spaced(each["text"])) for each in documents)
        with closing(sqlite3.connect(self._path)) as store, store:
            store.execute(f"create virtual table docs using fts5({columns})")
            store.executemany("insert into docs values (?, ?, ?)", rows)

    def searching(self, queries: list[str]):
        select = "select id, text from docs where docs match ? order by rank limit 10"
        words = (peers.clean(query).split() for query in queries)
        asked = [" OR ".join(f'"{self._spaced(word)}"' for word in each) for each in words]
        store = sqlite3.connect(self._path)
        return lambda: [store.execute(select, [query]).fetchall() for query in asked]
