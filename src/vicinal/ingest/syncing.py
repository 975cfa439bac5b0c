"""`sync`: making a collection hold what some files and folders hold."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from vicinal.collection import Collection
from vicinal.collection.commit import Commit, Writer
from vicinal.collection.documents import Record
from vicinal.collection.ledger import Seen
from vicinal.errors import InputError, SourceError, number
from vicinal.ingest.admitting import Gate, Intake
from vicinal.ingest.changes import Changes, compare, root_of, stamp_of
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.moving import move
from vicinal.ingest.parcels import Job, parcels_of
from vicinal.ingest.pool import Pool
from vicinal.ingest.sources import Found, Source, find_sources, is_under
from vicinal.readers import Options, manner_of
from vicinal.store.folders import PathLike

TIME_LIMIT = 120.0  # seconds
BATCH_SECONDS = 5.0  # at the least

_PATIENCE = 8  # a batch lasts this many times as long as the last one took to commit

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
    wait: bool = True,
    threads: int | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Outcome:
    """Add what is new in the sources, replace what has changed, and remove what has vanished.

    What cannot be read is left as it was, and is among the `problems`. A long run commits now and
    then, so one that is cut short loses little. With `wait`, it ends with `catch_up`.
    """
    options = (options or Options()).checked()
    time_limit = TIME_LIMIT if time_limit is None else number("time_limit", time_limit, 0.01, 1e6)
    with collection.writer(threads) as writer:
        # Only under the lock: an older listing could undo what another sync has just added.
        if not isinstance(sources, Found):
            paths = [sources] if isinstance(sources, str | os.PathLike) else sources
            sources = find_sources(paths, _home_of(collection))
        (run := _Run(writer, sources, options, on_progress)).read_all(time_limit)
        if run.was_too_early():
            again = _Run(writer, replace(sources, has_stdin=False), options, on_progress)
            again.read_all(time_limit)
            run.outcome.added += again.outcome.added
            run.outcome.problems = again.outcome.problems + run.stdin_problems
    if wait:
        collection.catch_up(threads=threads)
    return run.outcome


def forget(collection: Collection, source: PathLike) -> int:
    """Remove the documents that came from a file or folder, which need not exist any more."""
    place = Found(str(_home_of(collection))).name_of(os.path.realpath(Path(source).expanduser()))
    with collection.writer() as writer, writer.commit() as commit:
        files = writer.snapshot.ledger.files() if writer.snapshot.ledger else {}
        keys = [files.pop(name).key for name in list(files) if is_under(name, place)]
        if not keys:
            raise InputError(f"no document came from {os.fspath(source)}")
        commit.record_files(files)
        return commit.delete(Holdings(writer.snapshot).ids_from(keys))


def _home_of(collection: Collection) -> Path:
    """The folder that files are named from."""
    return Path(os.path.realpath(collection.path)).parent if collection.path else Path.cwd()


class _Run:
    def __init__(
        self, writer: Writer, found: Found, options: Options, on_progress: OnProgress
    ) -> None:
        self._writer = writer
        self._found = found
        self._options = options
        self._on_progress = on_progress
        self._files = writer.snapshot.ledger.files() if writer.snapshot.ledger else {}
        self._holdings = Holdings(writer.snapshot)
        changes = compare(found, self._files, self._holdings.counts, options)
        self._unread, self.stdin_problems = changes.unread, list[SourceError]()
        # The keys of files: read without a fault since the last commit; ever; and with rivals.
        self._finished, self._released, self._contested = list[int](), set[int](), set[int]()
        changed = {*changes.moved.values(), *(source.name for source in changes.unread)}
        self.outcome = Outcome(moved=len(changes.moved), unchanged=len(found.files) - len(changed))
        self.outcome.problems += found.problems
        if changes.moved or changes.vanished or changes.touched:
            with writer.commit() as commit:
                self._tidy(commit, changes)
            self._holdings = Holdings(writer.snapshot)
        self._names = {seen.key: name for name, seen in self._files.items()}

    def was_too_early(self) -> bool:
        """Whether a row was refused for a file that, when its turn came, may have let the id go."""
        return bool(self._contested & self._released)

    def read_all(self, time_limit: float) -> None:
        if self._unread or self._found.has_stdin:
            with closing(Pool(self._writer.threads, time_limit)) as pool:
                self._commit_in_batches(pool)

    def _commit_in_batches(self, pool: Pool) -> None:
        gate = Gate(self._holdings, self._claimant)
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
                vanished = gate.unseen(self._holdings.ids_from(self._finished))
                self.outcome.removed += commit.delete(vanished)
                commit.record_files(self._files)
                self._finished.clear()
            seconds = max(BATCH_SECONDS, _PATIENCE * (time.monotonic() - began))
        self.outcome.added, self.outcome.replaced = gate.added, gate.replaced

    def _tidy(self, commit: Commit, changes: Changes) -> None:
        """All that needs no reading."""
        files = self._files
        keys = [files.pop(name).key for name in changes.vanished]
        self.outcome.removed = commit.delete(self._holdings.ids_from(keys))
        names = {files[old].key: (old, new) for old, new in changes.moved.items()}
        move(commit, self._holdings, names)
        files |= {new: files.pop(old) for old, new in changes.moved.items()} | changes.touched
        commit.record_files(files)

    def _claimant(self, key: int) -> str | None:
        """A file keeps its ids until it is read without a fault, and without them."""
        if key in self._released:
            return None
        self._contested.add(key)
        return self._names.get(key, "a document that no file gave")

    def _records(self, pool: Pool, gate: Gate) -> Iterator[Iterator[Record]]:
        """Whenever this pauses, `_files` is true of all that it has given."""
        sizes, done = [source.status.st_size for source in self._unread], 0
        jobs = [Job(s.path, s.name, self._key_of(s), self._options) for s in self._unread]
        parcels, total = pool.read(jobs, sizes), sum(sizes)
        for source, job, size in zip(self._unread, jobs, sizes, strict=True):
            file, manner = Intake(source.path, gate), manner_of(source.name, self._options)
            seen = Seen(job.key, size, stamp_of(source), 0, manner, root_of(source.root), -1)
            while file.checksum is None:
                records = file.admit(parcel := next(parcels))
                if file.checksum is not None:
                    documents = -1 if file.trouble else file.documents
                    seen = seen._replace(checksum=file.checksum, documents=documents)
                    if file.is_all_seen:
                        self._finished.append(job.key)
                        self._released.add(job.key)
                    self.outcome.problems += file.problems()
                    self.outcome.read += 1
                if file.documents or not file.trouble or source.name in self._files:
                    self._files[source.name] = seen
                self._on_progress(done + (parcel.read if file.checksum is None else size), total)
                yield records
            done += size
        if self._found.has_stdin:
            file = Intake("standard input", gate)
            yield from map(file.admit, parcels_of(Job(None, "", 0, self._options)))
            self.stdin_problems = file.problems()
            self.outcome.problems += self.stdin_problems

    def _key_of(self, source: Source) -> int:
        known = self._files.get(source.name)
        return known.key if known else int.from_bytes(os.urandom(8)) >> 1 | 1
