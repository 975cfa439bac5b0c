"""A commit: changes that become visible together or not at all."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from vicinal.collection.building import build_segments
from vicinal.collection.documents import Record
from vicinal.collection.encoded import OWN, Encoded
from vicinal.collection.fitting import Spreader, bring_up_to_date
from vicinal.collection.given import Given, carried
from vicinal.collection.latent import Latent
from vicinal.collection.ledger import Ledger, Seen
from vicinal.collection.merging import compaction, next_merge
from vicinal.collection.segment import Part
from vicinal.collection.semantics import Semantics
from vicinal.collection.snapshot import Snapshot
from vicinal.collection.supplying import Supplier
from vicinal.collection.vectors import Keyed, Vectors
from vicinal.errors import DuplicateIdError, InputError
from vicinal.kernels.hashing import find_strings
from vicinal.kernels.strings import Strings, pack
from vicinal.spread import Spread
from vicinal.store.files import sweep
from vicinal.store.folders import Folder
from vicinal.text.analyzer import Analyzer
from vicinal.text.characters import Script
from vicinal.text.guessing import ENOUGH_WORDS, guess_language
from vicinal.utf8 import decode


class Commit:
    """Writes new files only. Nothing refers to them until a `Writer` publishes the result."""

    def __init__(
        self, folder: Folder, base: Snapshot, threads: int, departed: Sequence[Vectors]
    ) -> None:
        self.folder, self._threads = folder, threads
        #: Where the work of LSI is done.
        self.spread: Spreader = Spread
        self._departed, self._offered = departed, list[Keyed]()
        self._has_new_text = self._is_erasing = False
        #: Whether it has left some of its own work to `catch_up`.
        self.is_behind = False
        self._base = base
        self._parts, self.analyzer = list(base.parts), base.analyzer
        self.semantics, self._changed = base.semantics, 0
        self.ledger = base.ledger
        self._touched_scripts: set[Script] = set()

    def add(self, records: Iterable[Record], unique: bool) -> int:
        """Add or replace documents, and return how many."""
        first_new, self._has_new_text = len(self._parts), True
        for segment in build_segments(records, self.folder, self.analyzer, self._threads, unique):
            for earlier in self._parts[first_new:] if unique else ():
                if (rows := find_strings(earlier.segment.id_table, segment.ids)).max() >= 0:
                    raise DuplicateIdError(decode(segment.ids.at(int(rows.argmax()))))
            self.delete(segment.ids)
            self._append(Part(segment))
        return sum(part.live_count for part in self._parts[first_new:])

    def adopt(self, parts: Sequence[Part]) -> None:
        """Add what other processes have written. No two of those have one live id."""
        for part in parts if self._parts else ():
            self.delete(pack(list(part.live_ids())))
        for part in parts:
            self._append(part)
        # If one is merged, its vectors are found again there.
        self._departed = [*self._departed, *(part.vectors for part in parts if part.vectors)]

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(self._parts)

    def add_with_vectors(self, records: Iterable[Record], vectors: Any, unique: bool) -> int:
        if isinstance(encoded := self.semantics or Encoded(None, 0), Latent):
            raise InputError(
                f"LSI makes its own vectors; to bring yours, reindex with semantic {OWN}"
            )
        given = Given(encoded)
        count = self.add(given.note(records, vectors), unique)
        if count:
            self.semantics = encoded._replace(dimensions=given.dimensions)
            self.offer(given.keyed())
        return count

    @property
    def has_own_vectors(self) -> bool:
        return bool(self.semantics and self.semantics.name == OWN and self.semantics.dimensions)

    def carry_vectors(self, old: Sequence[Record], new: Sequence[Record]) -> None:
        """A user's vectors are kept under ids, so documents that get new ones take theirs along."""
        if old and self.semantics:
            self.offer(carried(self.semantics.dimensions, self._base.parts, old, new))

    def stored(self, id_: bytes) -> Record:
        """A document as it was before this commit, with its origin."""
        if (number := self._base.find(id_)) is None:
            raise InputError(f"no document has the id {decode(id_)!r}")
        segment, row = self._base.locate(number)
        return id_, *segment.stored(row), segment.origins[row].tobytes()

    def offer(self, vectors: Keyed) -> None:
        """For this commit's passages, or for those of the first segment that is pending."""
        self._offered.append(vectors)

    def change_semantics(self, semantics: Semantics | None) -> None:
        old, self.semantics, self._has_new_text = self.semantics, semantics, True
        if isinstance(old, Encoded) and old.shares_vectors_with(semantics):
            assert isinstance(semantics, Encoded)
            self.semantics = old._replace(model=semantics.model)
        else:
            self._parts = [part._replace(vectors=None) for part in self._parts]

    def delete(self, ids: Strings) -> int:
        """Delete those of the ids that exist, and return how many."""
        count = 0
        for i, part in enumerate(self._parts):
            rows = find_strings(part.segment.id_table, ids)
            if len(rows := rows[rows >= 0]):
                self._parts[i] = part.without(rows.astype(np.uint32))
                self._touched_scripts.update(part.segment.word_counts)
                count += part.live_count - self._parts[i].live_count
                self._changed += part.weight - self._parts[i].weight
        return count

    def amend(self, change: Callable[[list[Record]], int]) -> int:
        """Let a function change the metadata of each segment's records, and say of how many.

        They keep their order, and with their texts the same, their vectors.
        """
        total, parts = 0, list[Part]()
        for part in self._parts:
            total += (count := change(records := list(_sound_records([part]))))
            parts += self._built(records) if count else [part]
        self._parts = parts
        return total

    def record_files(self, files: Mapping[str, Seen]) -> None:
        """Note what has been read from files, in the same step as their documents change."""
        if files != (self.ledger.files() if self.ledger else {}):
            self.ledger = Ledger.write(self.folder, files) if files else None

    def compact(self) -> None:
        if self.ledger:  # the name of a file whose documents were deleted goes too
            keys = {key for part in self._parts for key in np.unique(part.file_keys()).tolist()}
            self.record_files(
                {n: seen for n, seen in self.ledger.files().items() if seen.key in keys}
            )
        for run in reversed(compaction(self._parts)):
            self._rewrite(run)
        self._is_erasing = True
        if isinstance(self.semantics, Latent) and self.semantics.changed:
            self._forget_model()  # which may know words of deleted documents

    def reindex(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer
        self._rewrite(slice(None))
        self._touched_scripts.update(Script)
        self._forget_model()

    def finish(self) -> Snapshot:
        """Settle languages, merge what is due, save the deletions, and see to the vectors."""
        self._parts = [part for part in self._parts if part.live_count]
        for script in self._touched_scripts & self.analyzer.undecided:
            self._choose_language(script)
        chosen = self.analyzer.languages
        for i, part in reversed(list(enumerate(self._parts))):
            if any(chosen[script].code != used for script, used in part.segment.languages.items()):
                self._rewrite(slice(i, i + 1))
                self._forget_model()
        while run := next_merge(self._parts):
            self._rewrite(run)
        parts = [part.saved(self.folder) for part in self._parts]
        if isinstance(semantics := self.semantics, Latent):
            semantics = semantics._replace(changed=semantics.changed + self._changed)
            semantics, parts = bring_up_to_date(
                semantics, parts, self.folder, self._threads, self.spread
            )
        elif semantics:
            semantics, parts = self._supply(semantics, parts)
        result = Snapshot(parts, self.analyzer, semantics, self.ledger)
        return self._base if result.to_json() == self._base.to_json() else result

    def _append(self, part: Part) -> None:
        self._parts.append(part)
        self._changed += part.weight
        self._touched_scripts.update(part.segment.word_counts)

    def _forget_model(self) -> None:
        if isinstance(self.semantics, Latent):
            self.semantics = Latent()

    def _supply(self, encoded: Encoded, parts: list[Part]) -> tuple[Encoded, list[Part]]:
        """Only `catch_up` looks at what earlier commits have left pending."""
        is_alike = encoded.shares_vectors_with(self._base.semantics)
        earlier = self._base.parts if is_alike else ()
        supplier = Supplier(encoded, earlier, self._offered, self._departed if is_alike else ())
        old = {part.segment for part in earlier if encoded.model}
        pending = [i for i, part in enumerate(parts) if not part.vectors]
        fresh = [i for i in pending if parts[i].segment not in old]
        if self._has_new_text:
            supplier.encode_if_little([parts[i] for i in fresh], self._threads)
        for i in {*fresh, *pending[: bool(self._offered)]}:
            parts[i] = supplier.supply(parts[i], self.folder, self._threads)
        self.is_behind = any(not parts[i].vectors for i in fresh)
        return encoded._replace(spare=supplier.spare(parts, self.folder, self._is_erasing)), parts

    def _choose_language(self, script: Script) -> None:
        samples = [part.sample(script) for part in self._parts]
        total = sum(count for count, _ in samples)
        words = list[str]()
        for count, sample in samples:
            # Each segment has a say in proportion to its words. Below the limit, all words count.
            share = min(round(count * ENOUGH_WORDS / max(total, ENOUGH_WORDS)), len(sample))
            words += map(sample.__getitem__, (np.arange(share) * len(sample) // share).tolist())
        decided = [script] if total >= ENOUGH_WORDS else []
        self.analyzer = self.analyzer.choosing({script: guess_language(script, words)}, decided)

    def _rewrite(self, run: slice) -> None:
        """Merging, compacting and re-analysing are all this: index the live documents again."""
        self._parts[run] = self._built(_sound_records(self._parts[run]))

    def _built(self, records: Iterable[Record]) -> list[Part]:
        segments = build_segments(records, self.folder, self.analyzer, self._threads, False)
        return list(map(Part, segments))


def _sound_records(parts: Iterable[Part]) -> Iterator[Record]:
    for part in parts:
        part.segment.verify()  # never copy damage
        yield from part.records()


class Writer:
    """Makes commits, one after another. Whoever has one must hold the folder's lock."""

    def __init__(
        self, folder: Folder, known: Snapshot, threads: int, on_commit: Callable[[Snapshot], None]
    ) -> None:
        self._folder, self.threads, self._on_commit = folder, threads, on_commit
        self.snapshot = Snapshot.load(folder, known)
        # A text that one commit removes may come back in the next, as when a file is renamed.
        self._departed = list[Vectors]()

    @contextmanager
    def commit(self) -> Iterator[Commit]:
        """It is published at the end, unless something is raised."""
        commit = Commit(self._folder, self.snapshot, self.threads, self._departed)
        try:
            yield commit
            result = commit.finish()
        except BaseException:
            sweep(self._folder, self.snapshot.files())
            raise
        # If this fails, either manifest may be the one that lasts, so the files of both stay.
        if result is not self.snapshot:
            result.publish(self._folder)
        self._note_departures(result)
        self.snapshot = result
        self._on_commit(result)
        sweep(self._folder, result.files())

    def _note_departures(self, result: Snapshot) -> None:
        semantics = self.snapshot.semantics
        is_alike = isinstance(semantics, Encoded) and semantics.shares_vectors_with(
            result.semantics
        )
        if is_alike and not result.pending:
            kept = {part.vectors for part in result.parts}
            self._departed += [
                p.vectors for p in self.snapshot.parts if p.vectors and p.vectors not in kept
            ]
        else:
            self._departed = []  # they are of no use, or are among the spare ones
