"""A snapshot: the collection as one commit left it. It never changes, so readers need no lock."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from vicinal.collection.documents import Document
from vicinal.collection.encoded import Encoded
from vicinal.collection.ledger import Ledger
from vicinal.collection.segment import Part, Segment
from vicinal.collection.semantics import Semantics, read_semantics
from vicinal.errors import DamagedError, StoreError
from vicinal.kernels.hashing import find_strings
from vicinal.kernels.strings import bounds_of, pack
from vicinal.kernels.types import I64
from vicinal.store.arrays import parsing
from vicinal.store.files import FileEntry, parse_manifest, shown, write_manifest
from vicinal.store.folders import MANIFEST, Folder
from vicinal.text.analyzer import Analyzer
from vicinal.text.characters import Script


class Snapshot:
    """Documents are numbered through the segments in order, deleted ones included."""

    def __init__(
        self,
        parts: Sequence[Part],
        analyzer: Analyzer,
        semantics: Semantics | None,
        ledger: Ledger | None = None,
    ) -> None:
        self.parts, self.analyzer, self.semantics = tuple(parts), analyzer, semantics
        self.ledger = ledger
        self.size = sum(part.live_count for part in parts)
        #: The parts that a model has yet to give their vectors.
        self.pending = [part for part in parts if _has_model(semantics) and not part.vectors]
        self.bases = bounds_of([part.segment.size for part in parts])
        self._starts: list[int] = self.bases.tolist()

    @classmethod
    def load(cls, folder: Folder, previous: "Snapshot | None" = None) -> "Snapshot":
        """The latest commit. What `previous` has open already is shared with it."""
        try:
            manifest = folder.manifest()
            while True:
                try:
                    return cls._parse(folder, parse_manifest(folder, manifest), previous)
                except FileNotFoundError as error:
                    # A writer removes files only after a commit that no longer names them.
                    if (latest := folder.manifest()) == manifest:
                        raise DamagedError(str(error.filename), "it is missing") from None
                    manifest = latest
        except OSError as error:
            raise StoreError(
                f"cannot read {error.filename or folder.path}: {error.strerror}"
            ) from error

    @classmethod
    def _parse(
        cls, folder: Folder, content: dict[str, Any], previous: "Snapshot | None"
    ) -> "Snapshot":
        known = {part.segment.entry: part for part in previous.parts} if previous else {}
        with parsing(shown(folder, MANIFEST)):
            listed, saved = content["segments"], content["semantic"]
            parts = [
                Part.open(folder, each, known.get(FileEntry(*each["file"]))) for each in listed
            ]
            semantics = saved and read_semantics(folder, saved, previous and previous.semantics)
            has_vectors = bool(semantics and (semantics.model or semantics.dimensions))
            is_uneven = any(bool(part.vectors) != has_vectors for part in parts)
            if is_uneven and not _has_model(semantics):
                raise LookupError("vectors")
            ledger = previous.ledger if previous else None
            if (entry := content["ledger"] and FileEntry(*content["ledger"])) != (
                ledger and ledger.entry
            ):
                ledger = entry and Ledger(folder, entry)
            if previous and previous.analyzer.to_json() == content["analyzer"]:
                return cls(parts, previous.analyzer, semantics, ledger)
            return cls(parts, Analyzer.from_json(content["analyzer"]), semantics, ledger)

    def to_json(self) -> dict[str, Any]:
        return {
            "analyzer": self.analyzer.to_json(),
            "semantic": self.semantics and self.semantics.to_json(),
            "segments": [part.entries() for part in self.parts],
            "ledger": self.ledger and self.ledger.entry,
        }

    def publish(self, folder: Folder) -> None:
        write_manifest(folder, self.to_json())

    def files(self) -> list[FileEntry]:
        return files_in(self.to_json())

    def languages(self) -> dict[str, str]:
        used = {script: code for p in self.parts for script, code in p.segment.languages.items()}
        return {script.name.title(): used[script] for script in sorted(used)}

    def describe(self) -> dict[str, Any]:
        languages, analyzer = self.languages(), self.analyzer
        return {
            "documents": self.size,
            "passages": sum(map(Part.passage_count, self.parts)),
            "deleted": int(self.bases[-1]) - self.size,
            "segments": len(self.parts),
            "bytes": sum(entry.size for entry in self.files()),
            "language": analyzer.language,
            "languages": languages,
            "provisional": [
                name for name in languages if Script[name.upper()] in analyzer.undecided
            ],
            "stop_words": None if analyzer.stop_words is None else len(analyzer.stop_words),
            "lemmas": analyzer.lemmas,
            "semantic": self.semantics and self.semantics.name,
            "pending": sum(map(Part.passage_count, self.pending)),
        }

    def find(self, id_: bytes) -> int | None:
        """The number of the live document with this id."""
        wanted = pack([id_])
        for base, part in zip(self.bases.tolist(), self.parts, strict=False):
            row = int(find_strings(part.segment.id_table, wanted)[0])
            if row >= 0 and row not in part.deleted:
                return int(base) + row
        return None

    def document(self, number: int) -> Document:
        segment, row = self.locate(number)
        return segment.document(row)

    def text(self, number: int) -> str:
        segment, row = self.locate(number)
        return segment.text(row)

    def file_of(self, number: int) -> str | None:
        """The name of the file that a document was read from."""
        if not self.ledger:
            return None
        segment, row = self.locate(number)
        return self.ledger.name_of(key) if (key := segment.origins.item(row, 0)) else None

    def locate(self, number: int) -> tuple[Segment, int]:
        at = bisect_right(self._starts, number) - 1
        return self.parts[at].segment, number - self._starts[at]

    def live_numbers(self) -> I64:
        return np.flatnonzero(np.concatenate([[], *(part.live() for part in self.parts)]))


def _has_model(semantics: Semantics | None) -> bool:
    return isinstance(semantics, Encoded) and semantics.model is not None


def files_in(content: dict[str, Any]) -> list[FileEntry]:
    """Those that a manifest names."""
    listed = [entry for part in content["segments"] for entry in part.values()]
    semantic = content["semantic"] or {}
    listed += [semantic.get("model"), *semantic.get("spare", ()), content["ledger"]]
    return [FileEntry(*entry) for entry in listed if entry]
