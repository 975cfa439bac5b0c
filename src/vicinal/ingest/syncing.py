"""`sync`: making a collection hold what some files and folders hold."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from vicinal.collection import Collection
from vicinal.collection.commit import Commit, Writer
from vicinal.collection.documents import Record
from vicinal.collection.ledger import Seen
from vicinal.errors import SourceError, number
from vicinal.ingest.admitting import Gate
from vicinal.ingest.changes import Changes, compare, root_of, stamp_of
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.moving import move
from vicinal.ingest.parcels import Job, Parcel, parcels_of
from vicinal.ingest.pool import Pool
from vicinal.ingest.sources import Found, Source, find_sources
from vicinal.readers import Options, manner_of
from vicinal.store.folders import PathLike

TIME_LIMIT = 120.0  # seconds
BATCH_SECONDS = 5.0  # at the least

_PATIENCE = 8  # a batch lasts this many times as long as the last one took to commit
_MOST_PROBLEMS = 3  # that are listed for a file

#: Is told how many bytes have been read, and how many there are.
OnProgress = Callable[[int, int], None]


@dataclass
class Outcome:
    added: int = 0  # documents, as are the next two
    replaced: int = 0
    removed: int = 0
    read: int = 0  # files, as are the next two
    moved: int = 0
    unchanged: int = 0
    problems: list[SourceError] = field(default_factory=list)


def sync(
    collection: Collection,
    sources: Iterable[PathLike] | PathLike | Found,
    options: Options | None = None,
    *,
    time_limit: float | None = None,
    threads: int | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Outcome:
    """Add what is new in the sources, replace what has changed, and remove what has vanished.

    What cannot be read is left as it was, and is among the `problems`. A long run commits now and
    then, so one that is cut short loses little.
    """
    if not isinstance(sources, Found):
        paths = [sources] if isinstance(sources, str | os.PathLike) else sources
        sources = find_sources(paths, home_of(collection))
    options = (options or Options()).checked()
    time_limit = TIME_LIMIT if time_limit is None else number("time_limit", time_limit, 0.01, 1e6)
    with collection.writer(threads) as writer:
        run = _Run(writer, sources, options, on_progress)
        with closing(Pool(writer.threads, time_limit)) as pool:
            run.read_all(pool)
    return run.outcome


def home_of(collection: Collection) -> Path:
    """The folder that files are named from."""
    return Path(os.path.realpath(collection.path)).parent if collection.path else Path.cwd()


class _Run:
    def __init__(
        self, writer: Writer, found: Found, options: Options, on_progress: OnProgress
    ) -> None:
        self._writer, self._found, self._options, self._on_progress = (
            writer,
            found,
            options,
            on_progress,
        )
        self._files = writer.snapshot.ledger.files() if writer.snapshot.ledger else {}
        self._holdings = Holdings(writer.snapshot)
        changes = compare(found, self._files, self._holdings.counts, options)
        self._unread, self._finished = changes.unread, list[int]()
        self.outcome = Outcome(moved=len(changes.moved), problems=list(found.problems))
        self.outcome.unchanged = len(
            found.files.keys() - changes.moved.values() - {s.name for s in changes.unread}
        )
        if changes.moved or changes.vanished or changes.touched:
            with writer.commit() as commit:
                self._tidy(commit, changes)
            self._holdings = Holdings(writer.snapshot)

    def read_all(self, pool: Pool) -> None:
        if not self._unread and not self._found.has_stdin:
            return
        gate = Gate(self._holdings, self._claimants())
        batches, seconds, is_done = self._records(pool, gate), BATCH_SECONDS, False

        def batch(until: float) -> Iterator[Iterator[Record]]:
            nonlocal is_done
            for records in batches:
                yield records
                if time.monotonic() > until:
                    return
            is_done = True

        while not is_done:
            with self._writer.commit() as commit:
                commit.add(chain.from_iterable(batch(time.monotonic() + seconds)), unique=False)
                began = time.monotonic()
                self.outcome.removed += commit.delete(
                    gate.unseen(self._holdings.ids_from(self._finished))
                )
                commit.record_files(self._files)
                self._finished.clear()
            seconds = max(BATCH_SECONDS, _PATIENCE * (time.monotonic() - began))
        self.outcome.added, self.outcome.replaced = gate.added, gate.replaced

    def _tidy(self, commit: Commit, changes: Changes) -> None:
        """All that needs no reading."""
        files = self._files
        self.outcome.removed = commit.delete(
            self._holdings.ids_from([files.pop(name).key for name in changes.vanished])
        )
        move(
            commit,
            self._holdings,
            {files[old].key: (old, new) for old, new in changes.moved.items()},
        )
        files |= {new: files.pop(old) for old, new in changes.moved.items()} | changes.touched
        commit.record_files(files)

    def _claimants(self) -> Callable[[int], str | None]:
        """A file gives up its ids if it is to be read again, or is gone and its folder is not."""
        unread = {source.name for source in self._unread}
        names = {seen.key: name for name, seen in self._files.items() if name not in unread}

        @cache
        def claimant(key: int) -> str | None:
            if (name := names.get(key)) is None:
                return None
            folder = self._found.path_of(name).parent
            return None if self._found.is_gone(name) and any(folder.glob("*")) else name

        return claimant

    def _records(self, pool: Pool, gate: Gate) -> Iterator[Iterator[Record]]:
        """Whenever this pauses, `_files` is true of all that it has given."""
        sizes, done = [source.status.st_size for source in self._unread], 0
        jobs = [Job(s.path, s.name, self._key_of(s), self._options) for s in self._unread]
        parcels, total = pool.read(jobs, sizes), sum(sizes)
        for source, job, size in zip(self._unread, jobs, sizes, strict=True):
            file, manner = _File(source.path, gate), manner_of(source.name, self._options)
            seen = Seen(job.key, size, stamp_of(source), 0, manner, root_of(source.root), -1)
            while file.checksum is None:
                records = file.admit(parcel := next(parcels))
                if file.checksum is not None:
                    seen = seen._replace(
                        checksum=file.checksum, documents=-1 if file.trouble else file.documents
                    )
                    self._finished += [job.key] * file.is_all_seen
                    self.outcome.problems += file.problems()
                    self.outcome.read += 1
                if file.documents or not file.trouble or source.name in self._files:
                    self._files[source.name] = seen
                self._on_progress(done + (parcel.read if file.checksum is None else size), total)
                yield records
            done += size
        if self._found.has_stdin:
            file = _File("standard input", gate)
            yield from map(file.admit, parcels_of(Job(None, "", 0, self._options)))
            self.outcome.problems += file.problems()

    def _key_of(self, source: Source) -> int:
        known = self._files.get(source.name)
        return known.key if known else int.from_bytes(os.urandom(8)) >> 1 | 1


class _File:
    """One that is being read."""

    def __init__(self, path: str, gate: Gate) -> None:
        self._path, self._gate, self._listed = path, gate, list[SourceError]()
        self.documents = self.trouble = 0
        #: If not, a row that seems to have vanished may only have been unreadable.
        self.is_all_seen = True
        self.checksum: int | None = None
        gate.begin(path)

    def admit(self, parcel: Parcel) -> Iterator[Record]:
        for line, reason in parcel.problems:
            self._note(line, reason)
            self.is_all_seen = False
        self.documents, self.checksum = self.documents + len(parcel.lines), parcel.checksum
        return self._gate.admit(parcel, self._note) if parcel.lines else iter(())

    def problems(self) -> list[SourceError]:
        more = self.trouble - len(self._listed)
        return self._listed + [
            SourceError(self._path, None, f"{more:,} more rows are left out")
        ] * (more > 0)

    def _note(self, line: int | None, reason: str) -> None:
        self.trouble += 1
        if len(self._listed) < _MOST_PROBLEMS or line is None:
            self._listed.append(SourceError(self._path, line, reason))
