"""`Collection`: the public face of the engine."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain
from numbers import Integral
from pathlib import Path
from types import EllipsisType
from typing import Any, Self

import numpy as np

from vicinal.collection.catching_up import catch_up
from vicinal.collection.checking import find_damage
from vicinal.collection.commit import Commit, Writer
from vicinal.collection.documents import Document, DocumentLike, from_record, id_bytes, to_records
from vicinal.collection.encoded import Encoded
from vicinal.collection.explaining import Explanation, explain
from vicinal.collection.given import directions
from vicinal.collection.hits import Hits
from vicinal.collection.latent import Latent
from vicinal.collection.locations import create_folder, open_folder
from vicinal.collection.ranking import Ranker, Where
from vicinal.collection.reranking import Rerank, Reranking
from vicinal.collection.scoring import Question
from vicinal.collection.semantics import NO_VECTORS, Setting, semantics_for
from vicinal.collection.snapshot import Snapshot
from vicinal.errors import DamagedError, InputError, describe, iterable, positive
from vicinal.kernels.strings import pack
from vicinal.kernels.threads import map_threads, row_slices, thread_count
from vicinal.kernels.types import F32
from vicinal.mapping.topics import Topic
from vicinal.postings.plans import Plan, plan_query
from vicinal.readers import Options
from vicinal.readers.frames import documents_in, is_frame
from vicinal.store.folders import Folder, MemoryFolder, PathLike
from vicinal.text.analyzer import Analyzer
from vicinal.utf8 import decode

LONGEST_QUERY = 50_000  # characters

_QUERIES_PER_TASK = 256
_VECTOR_QUERIES_PER_TASK = 16
_BYTES_PER_TASK = 4 << 20  # of results


class Collection:
    """Documents, searchable by their words and by their meaning. Make one with `create` or `open`.

    >>> docs = Collection.create()
    >>> docs.add([{"id": "a", "text": "Hedgehogs sleep all winter"}, "Owls hunt by night"])
    2
    >>> docs.search("sleeping hedgehog").ids
    ['a']

    Each change is one atomic commit. Each read sees the latest commit, whichever process made it.
    Threads may share a collection, and there is nothing to close.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._seen: tuple[Hashable, Snapshot] = folder.stamp(), Snapshot.load(folder)
        self._last_ranker: Ranker | None = None

    @classmethod
    def create(
        cls,
        path: PathLike | None = None,
        language: str | Iterable[str] = "auto",
        semantic: Setting = None,
        *,
        stop_words: Iterable[str] | None = None,
        lemmas: bool = False,
    ) -> Self:
        """Start an empty collection in a new or empty folder or, with no path, in memory.

        `language`, `stop_words` and `lemmas` are those of `vicinal.text.Analyzer`. `semantic` gives
        it vectors: "lsi" learns them from its documents, a model's name or folder or an `Encoder`
        makes them, and with "own" you bring them.
        """
        analyzer = Analyzer(language, stop_words=stop_words, lemmas=lemmas)
        empty = Snapshot([], analyzer, semantics_for(semantic))
        if path is not None:
            return cls(create_folder(path, empty))
        empty.publish(folder := MemoryFolder())
        return cls(folder)

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """Open a collection that exists."""
        return cls(open_folder(path))

    def add(
        self,
        documents: Iterable[DocumentLike] | DocumentLike,
        *,
        split: bool = False,
        unique: bool = False,
        text_field: str | Iterable[str] = (),
        id_field: str | None = None,
        title_field: str | None = None,
        vectors: Any = None,
        wait: bool = True,
        threads: int | None = None,
    ) -> int:
        """Add documents, replacing any that have the same ids, and return how many.

        A document is a string, a `Document`, or a dict with `text` or `passages`, and optionally
        `id` (or `_id`) and `title`; its other keys are metadata. `split` cuts long texts into
        passages. Of two given documents with one id the later wins, or with `unique` it is an
        error. If anything is raised, the collection is unchanged.

        A pandas or Arrow table gives a document for each row. The `_field` arguments name the
        columns of a table, or the keys of dicts, where those are not obvious.

        `vectors` are your own, a row for each document. Where a model has much to encode, the text
        is committed first, and then this does `catch_up`, unless it is not to `wait`.
        """
        if isinstance(documents, str | Mapping | Document):
            documents, vectors = [documents], None if vectors is None else [vectors]
        if is_frame(documents) or text_field or id_field or title_field:
            documents = documents_in(
                documents, Options(text_field, id_field, title_field).checked()
            )
        records = to_records(iterable("documents", documents), split)
        with self._commit(threads) as commit:
            if vectors is None:
                count = commit.add(records, unique)
            else:
                count = commit.add_with_vectors(records, vectors, unique)
        if wait and commit.is_behind:
            self.catch_up(threads=threads)
        return count

    def catch_up(
        self,
        *,
        threads: int | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> int:
        """Encode the passages that have no vectors yet, and return how many.

        It saves its work every few seconds, and others may search and write meanwhile.
        """
        committing = partial(self._commit, threads)
        return catch_up(self._snapshot, committing, thread_count(threads), on_progress)

    def delete(self, ids: Iterable[str | int] | str | int) -> int:
        """Delete those of the ids that exist, and return how many. `compact` erases their text."""
        listed = [ids] if isinstance(ids, str | int | Integral) else iterable("ids", ids)
        wanted = pack(list(map(id_bytes, listed)))
        with self._commit(None) as commit:
            return commit.delete(wanted)

    def compact(self, *, threads: int | None = None) -> None:
        """Remove deleted documents from the disk, and merge small segments."""
        with self._commit(threads) as commit:
            commit.compact()

    def reindex(
        self,
        language: str | Iterable[str] | EllipsisType = ...,
        semantic: "Setting | EllipsisType" = ...,
        *,
        stop_words: Iterable[str] | EllipsisType | None = ...,
        lemmas: bool | EllipsisType = ...,
        wait: bool = True,
        threads: int | None = None,
    ) -> None:
        """Analyse every document again, changing the settings that are given.

        With `semantic` alone, only the vectors are made or dropped. `wait` is as in `add`.
        """
        semantics = None if semantic is ... else semantics_for(semantic)
        with self._commit(threads) as commit:
            if semantic is not ...:
                commit.change_semantics(semantics)
            if semantic is ... or any(s is not ... for s in (language, stop_words, lemmas)):
                commit.reindex(
                    commit.analyzer.changed(language, stop_words=stop_words, lemmas=lemmas)
                )
        if wait:
            self.catch_up(threads=threads)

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
        manner = ranker.manner(mode, syntax, feedback, vector is not None)
        if rerank is not None:
            manner = manner._replace(reranking=Reranking.of(rerank, rerank_depth, k))
        vectors = None if vector is None else _directions(ranker, vector, 1)
        return Hits(ranker.rank((query,), k, ranker.scope(where), manner, vectors), 0)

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
        scope, threads = ranker.scope(where), thread_count(threads)
        manner = ranker.manner(mode, syntax, feedback, vectors is not None)
        if rerank is not None:
            manner = manner._replace(reranking=Reranking.of(rerank, rerank_depth, k))
        given = None if vectors is None or not listed else _directions(ranker, vectors, len(listed))
        is_quick = manner.mode == "keyword" and not manner.reranking
        most = _QUERIES_PER_TASK if is_quick else _VECTOR_QUERIES_PER_TASK
        tasks = row_slices(
            len(listed), min(most, _BYTES_PER_TASK // (k * (12 + ranker.id_size)) + 1)
        )
        manner = manner._replace(threads=threads // (len(tasks) or 1) or 1)

        def run(rows: slice) -> list[Hits]:
            ranked = ranker.rank(
                listed[rows], k, scope, manner, None if given is None else given[rows]
            )
            return [Hits(ranked, row) for row in range(len(ranked.queries))]

        return list(chain.from_iterable(map_threads(run, tasks, threads)))

    def similar(self, id: str | int, k: int = 10, where: Where = None) -> Hits:
        """The `k` other documents most like one: by its vector, or else by its heaviest terms."""
        ranker, k = self._prepare(k)
        question = ranker.scorer.ask_like(_number(ranker, id), ranker.scope(where).records[0])
        return Hits(ranker.answer(question, k), 0)

    def search_vector(self, vector: Any, k: int = 10, where: Where = None) -> Hits:
        """The `k` documents whose vectors have the highest cosine with this one."""
        ranker, k = self._prepare(k)
        scope, (direction,) = ranker.scope(where).records[0], _directions(ranker, vector, 1)
        return Hits(ranker.answer(Question(Plan({}, [], []), scope, direction, 0, 1), k), 0)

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
        numbers = np.flatnonzero(np.concatenate([[], *(part.live() for part in snapshot.parts)]))
        return ids, ranker.scorer.vectors_of(numbers), ranker.scorer.meaning.baseline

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

    def check(self) -> list[DamagedError]:
        """Read all that is stored, and return an error for each file that is damaged."""
        return find_damage(self._folder)

    @contextmanager
    def writer(self, threads: int | None = None) -> Iterator[Writer]:
        """The right to write, for work of several commits. It is not for users' programs."""
        with self._folder.lock():
            yield Writer(self._folder, self._seen[1], thread_count(threads), self._remember)

    def info(self) -> dict[str, Any]:
        """Counts and settings, as JSON values."""
        snapshot = self._snapshot()
        return {"path": str(self.path) if self.path else None, **snapshot.describe()}

    @property
    def path(self) -> Path | None:
        return self._folder.path

    @property
    def analyzer(self) -> Analyzer:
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
            ranker = self._last_ranker = Ranker(snapshot)
        return ranker

    def _prepare(self, k: int) -> tuple[Ranker, int]:
        ranker = self._ranker()
        return ranker, min(positive("k", k), ranker.snapshot.size or 1)

    @contextmanager
    def _commit(self, threads: int | None) -> Iterator[Commit]:
        with self.writer(threads) as writer, writer.commit() as commit:
            yield commit

    def _remember(self, committed: Snapshot) -> None:
        # Called under the writer's lock, so the stamp is that of this very commit.
        self._seen = self._folder.stamp(), committed
        if self._last_ranker and self._last_ranker.snapshot is not committed:
            self._last_ranker = None  # it would keep removed files mapped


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
