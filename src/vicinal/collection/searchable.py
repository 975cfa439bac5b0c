"""`Searchable`: all that a collection does without changing."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from vicinal.collection.atlas import Point
from vicinal.collection.documents import Document, from_record, id_bytes
from vicinal.collection.encoded import Encoded
from vicinal.collection.explaining import Explanation, explain
from vicinal.collection.facets import Facets, count_facets
from vicinal.collection.given import directions
from vicinal.collection.hits import Hits
from vicinal.collection.latent import Latent
from vicinal.collection.ranking import Ranker
from vicinal.collection.reranking import Rerank, Reranking
from vicinal.collection.scopes import Where, condition_of
from vicinal.collection.scoring import Question
from vicinal.collection.semantics import NO_VECTORS
from vicinal.collection.snapshot import Snapshot
from vicinal.errors import InputError, describe, iterable, positive, strings
from vicinal.kernels.threads import map_threads, row_slices, thread_count
from vicinal.kernels.types import F32
from vicinal.mapping.topics import Topic
from vicinal.postings.plans import NO_PLAN, plan_query
from vicinal.store.folders import Folder
from vicinal.text.analyzer import Analyzer
from vicinal.utf8 import decode

LONGEST_QUERY = 50_000  # characters

_QUERIES_PER_TASK = 4096  # by keywords, at most
_CHARACTERS_PER_TASK = 10_000  # at least, or another thread would not pay
_PAIRS_PER_TASK = 1 << 31  # of a query and a passage
_VECTOR_QUERIES_PER_TASK = 16
_BYTES_PER_TASK = 4 << 20  # of results


class Searchable:
    """Each read sees the latest commit."""

    #: Whether a search waits for other processes.
    is_sharded = False

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._seen: tuple[Hashable, Snapshot] = folder.stamp(), Snapshot.load(folder)
        self._last_ranker: Ranker | None = None

    def search(
        self,
        query: str,
        k: int = 10,
        mode: str | None = None,
        where: Where = None,
        *,
        syntax: bool = False,
        feedback: bool | None = None,
        rerank: Rerank = None,
        rerank_depth: int | None = None,
        vector: Any = None,
    ) -> Hits:
        """The `k` best documents for a query, of those that meet the filter `where`.

        With `syntax`, the query may have "phrases", +required, -excluded and prefix* words.
        `mode` is keyword, semantic or hybrid, which is the default if there are vectors.
        `feedback` lets the first hits refine the query. Only hybrid with LSI does by default.
        `rerank` is a cross-encoder, which orders the first `rerank_depth` hits again.
        `vector` is your own for the query.
        """
        _check_query(query)
        ranker, k = self._prepare(k)
        reranking = Reranking.of(rerank, rerank_depth, k)
        manner = ranker.manner(mode, syntax, feedback, vector is not None, reranking)
        vectors = None if vector is None else _directions(ranker, vector, 1)
        return Hits(ranker.rank((query,), k, condition_of(where), manner, vectors), 0)

    def search_many(
        self,
        queries: Iterable[str],
        k: int = 10,
        mode: str | None = None,
        where: Where = None,
        *,
        syntax: bool = False,
        feedback: bool | None = None,
        rerank: Rerank = None,
        rerank_depth: int | None = None,
        vectors: Any = None,
        threads: int | None = None,
    ) -> list[Hits]:
        """`search` for each query: on all cores unless told otherwise."""
        listed = list(iterable("queries", queries))
        for query in listed:
            _check_query(query)
        ranker, k = self._prepare(k)
        condition, threads = condition_of(where), thread_count(threads)
        reranking = Reranking.of(rerank, rerank_depth, k)
        manner = ranker.manner(mode, syntax, feedback, vectors is not None, reranking)
        given = None if vectors is None or not listed else _directions(ranker, vectors, len(listed))
        is_quick = manner.mode == "keyword" and not manner.reranking
        most = _keyword_task(ranker, listed, threads) if is_quick else _VECTOR_QUERIES_PER_TASK
        tasks = row_slices(
            len(listed), min(most, _BYTES_PER_TASK // (k * (12 + ranker.lister.id_size)) + 1)
        )
        manner = manner._replace(threads=threads // (len(tasks) or 1) or 1)

        def run(rows: slice) -> list[Hits]:
            ranked = ranker.rank(
                listed[rows], k, condition, manner, None if given is None else given[rows]
            )
            return [Hits(ranked, row) for row in range(len(ranked.queries))]

        return list(chain.from_iterable(map_threads(run, tasks, threads)))

    def similar(self, id: str | int, k: int = 10, where: Where = None) -> Hits:
        """The `k` other documents most like one: by its vector, or else by its heaviest terms."""
        ranker, k = self._prepare(k)
        question = ranker.scorer.ask_like(_number(ranker, id), condition_of(where))
        return Hits(ranker.answer(question, k), 0)

    def search_vector(self, vector: Any, k: int = 10, where: Where = None) -> Hits:
        """The `k` documents whose vectors have the highest cosine with this one."""
        ranker, k = self._prepare(k)
        condition, (direction,) = condition_of(where), _directions(ranker, vector, 1)
        return Hits(ranker.answer(Question(NO_PLAN, condition, direction, 0, 1), k), 0)

    def embed(self, text: str) -> F32:
        """A query's unit vector, or zeros if it has no usable word. Refitting LSI changes it."""
        _check_query(text)
        ranker = self._ranker()
        plan = plan_query(text, False, ranker.snapshot.analyzer)
        return ranker.scorer.meaning.of_queries([text], [plan], False, None).reshape(-1)

    def vector(self, id: str | int) -> F32:
        """A document's unit vector, which is the mean of its passages'; or zeros."""
        ranker = self._ranker()
        return ranker.scorer.vectors_of(np.array([_number(ranker, id)])).reshape(-1)

    def stored_vectors(self) -> tuple[list[str], F32, float] | None:
        """Every id, its `vector`, and the model's baseline. It is not for users' programs."""
        ranker = self._ranker()
        snapshot = ranker.snapshot
        if not isinstance(snapshot.semantics, Encoded) or snapshot.pending:
            return None
        ids = [decode(id_) for part in snapshot.parts for id_ in part.live_ids()]
        return (
            ids,
            ranker.scorer.vectors_of(snapshot.live_numbers()),
            ranker.scorer.meaning.baseline,
        )

    def topics(self, n_topics: int = 10, n_terms: int = 10) -> list[Topic]:
        """The leading dimensions of LSI's vectors, each as its heaviest words."""
        snapshot = self._snapshot()
        if not isinstance(latent := snapshot.semantics, Latent):
            raise InputError("only LSI has topics" if latent else NO_VECTORS)
        return latent.model.topics(snapshot.parts, n_topics, n_terms) if latent.model else []

    def explain(
        self,
        query: str,
        id: str | int,
        mode: str | None = None,
        *,
        syntax: bool = False,
        feedback: bool | None = None,
    ) -> Explanation:
        """How a document's score for a query comes about."""
        _check_query(query)
        ranker = self._ranker()
        return explain(ranker, query, ranker.manner(mode, syntax, feedback), _number(ranker, id))

    def get(self, id: str | int) -> Document | None:
        """The document with this id, if there is one."""
        snapshot = self._snapshot()
        number = snapshot.find(id_bytes(id))
        return None if number is None else snapshot.document(number)

    def suggest(self, query: str) -> str | None:
        """The query with its unknown words corrected, if any can be."""
        from vicinal.collection.suggesting import suggest

        _check_query(query)
        return suggest(self._ranker(), query)

    def complete(self, query: str) -> str:
        """A query that is being typed, with its last word made a prefix* if it is unfinished."""
        from vicinal.collection.suggesting import complete

        _check_query(query)
        return complete(self._ranker(), query)

    def facets(
        self,
        query: str = "",
        fields: Iterable[str] | None = None,
        mode: str | None = None,
        where: Where = None,
        *,
        syntax: bool = False,
        most: int = 10,
    ) -> Facets:
        """The commonest values of some fields among the hits; with no query, among all documents.

        By default they are the fields whose values repeat.
        """
        _check_query(query)
        ranker, named = self._ranker(), None if fields is None else strings("fields", fields)
        condition, manner = condition_of(where), ranker.manner(mode, syntax, None)
        return count_facets(ranker, query, condition, manner, named, positive("most", most))

    def map(self, ids: Iterable[str | int] | None = None) -> list[Point]:
        """Where these documents, or else a sample, lie on a flat map of the vectors."""
        ranker = self._ranker()
        if ids is None:
            return ranker.atlas.sample
        numbers = {ranker.snapshot.find(id_bytes(id_)) for id_ in iterable("ids", ids)}
        return ranker.atlas.place(np.array(sorted(n for n in numbers if n is not None), np.int64))

    def info(self) -> dict[str, Any]:
        """Counts and settings, as JSON values."""
        snapshot = self._snapshot()
        return {"path": str(self.path) if self.path else None, **snapshot.describe()}

    @property
    def path(self) -> Path | None:
        """Its folder, unless it is in memory."""
        return self._folder.path

    @property
    def has_vectors(self) -> bool:
        """Whether it has a `semantic` setting."""
        return self._snapshot().semantics is not None

    @property
    def analyzer(self) -> Analyzer:
        """What turns its texts into terms."""
        return self._snapshot().analyzer

    @property
    def languages(self) -> dict[str, str]:
        """The language of each script in the documents, such as `{"Latin": "cs"}`."""
        return self._snapshot().languages()

    def __len__(self) -> int:
        return self._snapshot().size

    def __contains__(self, id: str | int) -> bool:
        return self._snapshot().find(id_bytes(id)) is not None

    def __iter__(self) -> Iterator[Document]:
        """Every document, in the order of insertion."""
        for part in self._snapshot().parts:
            yield from map(from_record, part.records())

    def __repr__(self) -> str:
        return f"<Collection of {len(self)} documents in {self.path or 'memory'}>"

    def _snapshot(self) -> Snapshot:
        seen, snapshot = self._seen
        if (stamp := self._folder.stamp()) != seen:
            snapshot = Snapshot.load(self._folder, snapshot)
            self._seen = stamp, snapshot
        return snapshot

    def _ranker(self) -> Ranker:
        snapshot, ranker = self._snapshot(), self._last_ranker
        if ranker is None or ranker.snapshot is not snapshot:
            ranker = self._last_ranker = self._new_ranker(snapshot)
        return ranker

    def _new_ranker(self, snapshot: Snapshot) -> Ranker:
        return Ranker(snapshot)

    def _prepare(self, k: int) -> tuple[Ranker, int]:
        ranker = self._ranker()
        return ranker, min(positive("k", k), ranker.snapshot.size or 1)


def _keyword_task(ranker: Ranker, queries: list[str], threads: int) -> int:
    """A task makes all its lists and then searches, so a large one is quicker, if the lists fit."""
    tasks = 1 if threads == 1 else min(2 * threads, sum(map(len, queries)) // _CHARACTERS_PER_TASK)
    fitting = _PAIRS_PER_TASK // (ranker.searcher.reader.shelf.live or 1)
    return min(len(queries) // (tasks or 1), fitting, _QUERIES_PER_TASK) + 1


def _directions(ranker: Ranker, given: object, count: int) -> F32:
    return directions(given, ranker.scorer.meaning.space.dimensions, count)


def _number(ranker: Ranker, id: str | int) -> int:
    if (number := ranker.snapshot.find(id_bytes(id))) is None:
        raise InputError(f"no document has the id {id!r}")
    return number


def _check_query(query: object) -> None:
    if not isinstance(query, str):
        raise InputError(f"a query must be a string, not {describe(query)}")
    if len(query) > LONGEST_QUERY:
        raise InputError(f"the query has {len(query)} characters; the limit is {LONGEST_QUERY}")
