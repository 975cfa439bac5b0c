"""`Collection`: the public face of the engine, and all of it that writes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from types import EllipsisType
from typing import Any, Self

from vicinal.collection.catching_up import catch_up
from vicinal.collection.checking import find_damage
from vicinal.collection.commit import Commit, Writer
from vicinal.collection.documents import Document, DocumentLike, id_bytes, to_records
from vicinal.collection.labelling import Labeller
from vicinal.collection.locations import create_folder, open_folder
from vicinal.collection.searchable import Searchable
from vicinal.collection.semantics import Setting, semantics_for
from vicinal.collection.snapshot import Snapshot
from vicinal.errors import DamagedError, iterable
from vicinal.kernels.strings import pack
from vicinal.kernels.threads import thread_count
from vicinal.readers import Options
from vicinal.readers.frames import documents_in, is_frame
from vicinal.store.folders import MemoryFolder, PathLike
from vicinal.text.analyzer import Analyzer


class Collection(Searchable):
    """Documents, searchable by their words and by their meaning. Make one with `create` or `open`.

    >>> docs = Collection.create()
    >>> docs.add([{"id": "a", "text": "Hedgehogs sleep all winter"}, "Owls hunt by night"])
    2
    >>> docs.search("sleeping hedgehog").ids
    ['a']

    Each change is one atomic commit. Each read sees the latest commit, whichever process made it.
    Threads may share a collection, and there is nothing to close.
    """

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

    def set_vectors(self, ids: Iterable[str | int], vectors: Any) -> int:
        """Give your own vectors to documents that are there already, such as those of files."""
        with self._commit(None) as commit:
            records = (commit.stored(id_bytes(id_)) for id_ in iterable("ids", ids))
            return commit.add_with_vectors(records, vectors, unique=False)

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

    def label(
        self, field: str, predict: Callable[[list[str]], Iterable[Any]], *, overwrite: bool = False
    ) -> int:
        """Put what `predict` makes of each text in a field of its metadata, and return how many.

        A document that has the field keeps it, unless told to `overwrite`. It is one commit.
        """
        with self._commit(None) as commit:
            return commit.amend(Labeller(field, predict, overwrite))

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

    def check(self) -> list[DamagedError]:
        """Read all that is stored, and return an error for each file that is damaged."""
        return find_damage(self._folder)

    @contextmanager
    def writer(self, threads: int | None = None) -> Iterator[Writer]:
        """The right to write, for work of several commits. It is not for users' programs."""
        with self._folder.lock():
            yield Writer(self._folder, self._seen[1], thread_count(threads), self._remember)

    @contextmanager
    def _commit(self, threads: int | None) -> Iterator[Commit]:
        with self.writer(threads) as writer, writer.commit() as commit:
            yield commit

    def _remember(self, committed: Snapshot) -> None:
        # Called under the writer's lock, so the stamp is that of this very commit.
        self._seen = self._folder.stamp(), committed
        if self._last_ranker and self._last_ranker.snapshot is not committed:
            self._last_ranker = None  # it would keep removed files mapped
