"""One pass of a sync: from what has changed in the files to commits."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from vicinal.collection.commit import Commit
from vicinal.collection.ledger import Seen
from vicinal.collection.snapshot import Snapshot
from vicinal.errors import SourceError
from vicinal.ingest.admitting import Docket, Gate, Intake
from vicinal.ingest.changes import compare, root_of, stamp_of
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.moving import move
from vicinal.ingest.parcels import Job, parcels_of
from vicinal.ingest.sources import Found, Source
from vicinal.kernels.types import Mask
from vicinal.readers import Options, manner_of

#: Is told how many bytes have been read, and how many there are.
OnProgress = Callable[[int, int], None]


@dataclass
class Outcome:
    """What a sync did, and what it had to leave out."""

    added: int = 0  # documents, as are the next two
    replaced: int = 0
    removed: int = 0
    read: int = 0  # files, as are the next two
    moved: int = 0
    unchanged: int = 0
    problems: list[SourceError] = field(default_factory=list)


class Errand(NamedTuple):
    found: Found
    options: Options
    time_limit: float  # for reading one file
    on_progress: OnProgress


class Run(ABC):
    def __init__(self, base: Snapshot | Commit, errand: Errand) -> None:
        self._errand, found, options = errand, errand.found, errand.options
        self._files = base.ledger.files() if base.ledger else {}
        self._holdings = Holdings(base.parts)
        self._changes = changes = compare(found, self._files, self._holdings.counts, options)
        self._sizes = [source.status.st_size for source in changes.unread]
        self.stdin_problems = list[SourceError]()
        # The keys of files: read without a fault since the last commit; ever; and with rivals.
        self._finished, self._released, self._contested = list[int](), set[int](), set[int]()
        changed = {*changes.moved.values(), *(source.name for source in changes.unread)}
        self.outcome = Outcome(moved=len(changes.moved), unchanged=len(found.files) - len(changed))
        self.outcome.problems += found.problems

    def was_too_early(self) -> bool:
        """Whether a row was refused for a file that, when its turn came, may have let the id go."""
        return bool(self._contested & self._released)

    @abstractmethod
    def carry_out(self) -> None: ...

    def _is_untidy(self) -> bool:
        return any(self._changes[:3])

    def _tidy(self, commit: Commit) -> None:
        """All that needs no reading."""
        files, changes = self._files, self._changes
        keys = [files.pop(name).key for name in changes.vanished]
        self.outcome.removed = commit.delete(self._holdings.ids_from(keys))
        names = {files[old].key: (old, new) for old, new in changes.moved.items()}
        move(commit, self._holdings, names)
        files |= {new: files.pop(old) for old, new in changes.moved.items()} | changes.touched
        commit.record_files(files)

    def _settle(self, commit: Commit, gate: Gate) -> None:
        """Remove what the finished files no longer give, and note how they are."""
        self.outcome.removed += commit.delete(gate.unseen(self._holdings.ids_from(self._finished)))
        self.outcome.added, self.outcome.replaced = gate.added, gate.replaced
        commit.record_files(self._files)
        self._finished.clear()

    def _gate(self) -> Gate:
        names = {seen.key: name for name, seen in self._files.items()}

        def claimant(key: int) -> str | None:
            """A file keeps its ids until it is read without a fault, and without them."""
            if key in self._released:
                return None
            self._contested.add(key)
            return names.get(key, "a document that no file gave")

        return Gate(self._holdings, claimant)

    def _jobs(self) -> list[Job]:
        return [
            Job(s.path, s.name, self._key_of(s), self._errand.options) for s in self._changes.unread
        ]

    def _admitted(
        self, dockets: Iterator[Docket], jobs: list[Job], gate: Gate
    ) -> Iterator[tuple[Docket, Mask]]:
        """Whenever this pauses, `_files` is true of all that it has given."""
        done, total = 0, sum(self._sizes)
        for source, job, size in zip(self._changes.unread, jobs, self._sizes, strict=True):
            file, manner = Intake(source.path, gate), manner_of(source.name, self._errand.options)
            seen = Seen(job.key, size, stamp_of(source), 0, manner, root_of(source.root), -1)
            while file.checksum is None:
                is_wanted = file.admit(docket := next(dockets))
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
                self._errand.on_progress(
                    done + (docket.parcel.read if file.checksum is None else size), total
                )
                yield docket, is_wanted
            done += size
        if self._errand.found.has_stdin:
            file = Intake("standard input", gate)
            for docket in map(Docket.of, parcels_of(Job(None, "", 0, self._errand.options))):
                yield docket, file.admit(docket)
            self.stdin_problems = file.problems()
            self.outcome.problems += self.stdin_problems

    def _key_of(self, source: Source) -> int:
        known = self._files.get(source.name)
        return known.key if known else int.from_bytes(os.urandom(8)) >> 1 | 1
