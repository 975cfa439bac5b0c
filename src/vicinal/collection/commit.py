"""A commit: changes that become visible together or not at all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from vicinal.collection.building import build_segments
from vicinal.collection.documents import Record
from vicinal.collection.fitting import bring_up_to_date
from vicinal.collection.ledger import Ledger, Seen
from vicinal.collection.merging import compaction, next_merge
from vicinal.collection.segment import Part
from vicinal.collection.semantics import Semantics
from vicinal.collection.snapshot import Snapshot
from vicinal.errors import DuplicateIdError
from vicinal.kernels.hashing import find_strings
from vicinal.kernels.strings import Strings
from vicinal.store.files import sweep
from vicinal.store.folders import Folder
from vicinal.text.analyzer import Analyzer
from vicinal.text.characters import Script
from vicinal.text.guessing import ENOUGH_WORDS, guess_language
from vicinal.utf8 import decode


class Commit:
    """Writes new files only. Nothing refers to them until a `Writer` publishes the result."""

    def __init__(self, folder: Folder, base: Snapshot, threads: int) -> None:
        self._folder, self._threads = folder, threads
        self._base = base
        self._parts, self.analyzer = list(base.parts), base.analyzer
        self.semantics, self._changed = base.semantics, 0
        self._ledger = base.ledger
        self._touched_scripts: set[Script] = set()

    def add(self, records: Iterable[Record], unique: bool) -> int:
        """Add or replace documents, and return how many."""
        first_new = len(self._parts)
        for segment in build_segments(records, self._folder, self.analyzer, self._threads, unique):
            for earlier in self._parts[first_new:] if unique else ():
                if (rows := find_strings(earlier.segment.ids, segment.ids.strings)).max() >= 0:
                    raise DuplicateIdError(decode(segment.ids.strings.at(int(rows.argmax()))))
            self.delete(segment.ids.strings)
            self._parts.append(Part(segment))
            self._changed += segment.weight
            self._touched_scripts.update(segment.word_counts)
        return sum(part.live_count for part in self._parts[first_new:])

    def delete(self, ids: Strings) -> int:
        """Delete those of the ids that exist, and return how many."""
        count = 0
        for i, part in enumerate(self._parts):
            rows = find_strings(part.segment.ids, ids)
            if len(rows := rows[rows >= 0]):
                self._parts[i] = part.without(rows.astype(np.uint32))
                self._touched_scripts.update(part.segment.word_counts)
                count += part.live_count - self._parts[i].live_count
                self._changed += part.weight - self._parts[i].weight
        return count

    def record_files(self, files: Mapping[str, Seen]) -> None:
        """Note what has been read from files, in the same step as their documents change."""
        if files != (self._ledger.files() if self._ledger else {}):
            self._ledger = Ledger.write(self._folder, files) if files else None

    def compact(self) -> None:
        if self._ledger:  # the name of a file whose documents were deleted goes too
            keys = {key for part in self._parts for key in np.unique(part.file_keys()).tolist()}
            self.record_files(
                {n: seen for n, seen in self._ledger.files().items() if seen.key in keys}
            )
        for run in reversed(compaction(self._parts)):
            self._rewrite(run)
        if self.semantics and self.semantics.changed:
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
        parts = [part.saved(self._folder) for part in self._parts]
        if semantics := self.semantics:
            semantics = semantics._replace(changed=semantics.changed + self._changed)
            semantics, parts = bring_up_to_date(semantics, parts, self._folder, self._threads)
        else:
            parts = [part._replace(vectors=None) for part in parts]
        result = Snapshot(parts, self.analyzer, semantics, self._ledger)
        return self._base if result.to_json() == self._base.to_json() else result

    def _forget_model(self) -> None:
        self.semantics = self.semantics and Semantics()

    def _choose_language(self, script: Script) -> None:
        samples = [part.sample(script) for part in self._parts]
        total = sum(count for count, _ in samples)
        words = []
        for count, sample in samples:
            # Each segment has a say in proportion to its words. Below the limit, all words count.
            share = min(round(count * ENOUGH_WORDS / max(total, ENOUGH_WORDS)), len(sample))
            words += [sample[i * len(sample) // share] for i in range(share)]
        decided = [script] if total >= ENOUGH_WORDS else []
        self.analyzer = self.analyzer.choosing({script: guess_language(script, words)}, decided)

    def _rewrite(self, run: slice) -> None:
        """Merging, compacting and re-analysing are all this: index the live documents again."""

        def records() -> Iterator[Record]:
            for part in self._parts[run]:
                part.segment.verify()  # never copy damage
                yield from part.records()

        segments = build_segments(records(), self._folder, self.analyzer, self._threads, False)
        self._parts[run] = map(Part, segments)


class Writer:
    """Makes commits, one after another. Whoever has one must hold the folder's lock."""

    def __init__(
        self, folder: Folder, known: Snapshot, threads: int, on_commit: Callable[[Snapshot], None]
    ) -> None:
        self._folder, self.threads, self._on_commit = folder, threads, on_commit
        self.snapshot = Snapshot.load(folder, known)

    @contextmanager
    def commit(self) -> Iterator[Commit]:
        """It is published at the end, unless something is raised."""
        commit = Commit(self._folder, self.snapshot, self.threads)
        try:
            yield commit
            result = commit.finish()
        except BaseException:
            sweep(self._folder, self.snapshot.files())
            raise
        # If this fails, either manifest may be the one that lasts, so the files of both stay.
        if result is not self.snapshot:
            result.publish(self._folder)
        self.snapshot = result
        self._on_commit(result)
        sweep(self._folder, result.files())
