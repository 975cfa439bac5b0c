"""A snapshot: the collection as one commit left it. It never changes, so readers need no lock."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vicinal.collection.documents import Document
from vicinal.collection.segment import Part, Segment
from vicinal.errors import DamagedError, StoreError
from vicinal.kernels.hashing import find_strings
from vicinal.kernels.strings import bounds_of, pack
from vicinal.store.arrays import parsing
from vicinal.store.files import FileEntry, parse_manifest, shown, write_manifest
from vicinal.store.folders import MANIFEST, Folder
from vicinal.text.analyzer import Analyzer
from vicinal.text.characters import Script


class Snapshot:
    """Documents are numbered through the segments in order, deleted ones included."""

    def __init__(self, parts: Sequence[Part], analyzer: Analyzer) -> None:
        self.parts, self.analyzer = tuple(parts), analyzer
        self.size = sum(part.live_count for part in parts)
        self.bases = bounds_of([part.segment.size for part in parts])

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
        parts = []
        with parsing(shown(folder, MANIFEST)):
            for listed in content["segments"]:
                entry = FileEntry(*listed["file"])
                deleted = FileEntry(*listed["deleted"]) if listed["deleted"] else None
                part = known.get(entry) or Part(Segment(folder, entry))
                is_current = part.deleted_entry == deleted
                parts.append(part if is_current else Part.open(folder, part.segment, deleted))
            if previous and previous.analyzer.to_json() == content["analyzer"]:
                return cls(parts, previous.analyzer)
            return cls(parts, Analyzer.from_json(content["analyzer"]))

    def publish(self, folder: Folder) -> None:
        segments = [{"file": p.segment.entry, "deleted": p.deleted_entry} for p in self.parts]
        write_manifest(folder, {"analyzer": self.analyzer.to_json(), "segments": segments})

    def files(self) -> Iterator[FileEntry]:
        for part in self.parts:
            yield part.segment.entry
            if part.deleted_entry:
                yield part.deleted_entry

    def languages(self) -> dict[str, str]:
        used = {script: code for p in self.parts for script, code in p.segment.languages.items()}
        return {script.name.title(): used[script] for script in sorted(used)}

    def describe(self) -> dict[str, Any]:
        languages, analyzer = self.languages(), self.analyzer
        return {
            "documents": self.size,
            "passages": sum(int(np.diff(p.segment.firsts)[p.live()].sum()) for p in self.parts),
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
        }

    def find(self, id_: bytes) -> int | None:
        """The number of the live document with this id."""
        wanted = pack([id_])
        for base, part in zip(self.bases.tolist(), self.parts, strict=False):
            row = int(find_strings(part.segment.ids, wanted)[0])
            if row >= 0 and row not in part.deleted:
                return int(base) + row
        return None

    def document(self, number: int) -> Document:
        segment = int(self.bases.searchsorted(number, "right")) - 1
        return self.parts[segment].segment.document(number - int(self.bases[segment]))
