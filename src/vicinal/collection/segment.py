"""A segment: one immutable file with some documents and their index."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from vicinal.collection.columns import Columns
from vicinal.collection.documents import ORIGIN, Document, Record, from_record
from vicinal.collection.vectors import Vectors
from vicinal.kernels.strings import Strings
from vicinal.kernels.types import I64, U32, Mask
from vicinal.postings.index import Index
from vicinal.postings.reading import Reader
from vicinal.store.arrays import parsing
from vicinal.store.files import FileEntry, StoredFile, read_file, verify_file, write_file
from vicinal.store.folders import Folder
from vicinal.store.records import Records
from vicinal.text.characters import Script
from vicinal.text.spellings import Spellings
from vicinal.utf8 import decode


class _Tables(NamedTuple):
    texts: Records  # each title, and then its text
    metadata: Records
    layouts: Records


class Segment(StoredFile):
    def __init__(self, folder: Folder, entry: FileEntry) -> None:
        super().__init__(folder, entry)
        file = self.file
        #: For finding an id's row. Nothing in it is checked, so that opening takes no time.
        self.id_table = file.string_set("ids", is_for_kernels=False)
        self.size = self.id_table.strings.size
        with parsing(file.name):
            #: The code of the language that each of its scripts was analysed as.
            self.languages = {Script[s]: str(code) for s, code in file.notes["languages"].items()}
            #: How many words it has in each script that was undecided when it was written.
            self.word_counts = {Script[s]: int(n) for s, n in file.notes["words"].items()}

    @cached_property
    def ids(self) -> Strings:
        return self.file.strings("ids")

    @cached_property
    def terms(self) -> Strings:
        return self.file.strings("terms")

    @cached_property
    def tables(self) -> _Tables:
        counts = {"texts": 2 * self.size, "metadata": self.size, "layouts": self.size}
        return _Tables(*(Records(self.file, name, count) for name, count in counts.items()))

    @cached_property
    def weight(self) -> int:
        """Roughly the bytes that its documents take before compression."""
        return self.tables.texts.size + self.tables.metadata.size + len(self.id_table.data)

    @cached_property
    def index(self) -> Index:
        return Index.from_file(self.file)

    @cached_property
    def firsts(self) -> U32:
        """The number of each document's first passage, and then their total."""
        firsts = self.file.array("firsts", np.uint32)
        self.file.require(
            len(firsts) == self.size + 1
            and (firsts[0], firsts[-1]) == (0, len(self.index.lengths))
            and (firsts[:-1] < firsts[1:]).all(),
            "its passages do not fit its documents",
        )
        return firsts

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.file.name, self.ids, self.tables.texts, self.tables.metadata)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.file.strings("words"))

    @cached_property
    def origins(self) -> I64:
        """For each document, the key of its file and its digest; or zeros."""
        if "origins" not in self.file:
            return np.zeros((self.size, 2), np.int64)
        origins = self.file.array("origins", np.int64, 2)
        self.file.require(origins.shape == (self.size, 2), "its origins do not fit its documents")
        return origins

    def verify(self) -> None:
        verify_file(self.file, self.entry)

    def document(self, row: int) -> Document:
        with parsing(self.file.name):
            return from_record((self.id_table.strings.at(row), *self.stored(row), b""))

    def stored(self, row: int) -> tuple[bytes, bytes, bytes, bytes]:
        """A document's title, text, metadata and layout, as in its record."""
        texts, metadata, layouts = self.tables
        return texts[2 * row], texts[2 * row + 1], metadata[row], layouts[row]

    def text(self, row: int) -> str:
        with parsing(self.file.name):
            return decode(self.tables.texts[2 * row + 1])

    def records(self) -> Iterator[Record]:
        origins = [b""] * self.size
        if "origins" in self.file:
            origins = self.origins.view(f"V{ORIGIN.size}").ravel().tolist()
        texts, metadata, layouts = map(Records.read_all, self.tables)
        return records_of(self.ids.to_list(), texts, metadata, layouts, origins)


def records_of(
    ids: list[bytes], texts: Strings, metadata: Strings, layouts: Strings, origins: list[bytes]
) -> Iterator[Record]:
    both, others = texts.to_list(), (metadata.to_list(), layouts.to_list(), origins)
    return zip(ids, both[::2], both[1::2], *others, strict=True)


class Part(NamedTuple):
    """A segment as one commit has it: less its deleted documents, and with its vectors."""

    segment: Segment
    deleted: U32 = np.empty(0, np.uint32)  # rows, ascending
    deleted_entry: FileEntry | None = None  # None until the deletions are saved
    vectors: Vectors | None = None

    def entries(self) -> dict[str, FileEntry | None]:
        vectors = self.vectors.entry if self.vectors else None
        return {"file": self.segment.entry, "deleted": self.deleted_entry, "vectors": vectors}

    @classmethod
    def open(cls, folder: Folder, listed: Mapping[str, Any], known: "Part | None") -> "Part":
        """The part with these `entries`. What `known` has open already is shared with it."""
        entries = {name: entry and FileEntry(*entry) for name, entry in listed.items()}
        part = known or cls(Segment(folder, entries["file"]))
        if (entry := entries["vectors"]) != part.entries()["vectors"]:
            part = part._replace(vectors=entry and Vectors(folder, entry))
        if (entry := entries["deleted"]) == part.deleted_entry:
            return part
        if entry is None:
            return cls(part.segment, vectors=part.vectors)
        file = read_file(folder, entry, verify=True)
        rows = file.array("rows", np.uint32)
        is_sound = (rows[:-1] < rows[1:]).all() and (rows[-1:] < part.segment.size).all()
        file.require(is_sound, "it names documents that its segment lacks")
        return part._replace(deleted=rows, deleted_entry=entry)

    @property
    def live_count(self) -> int:
        return self.segment.size - len(self.deleted)

    @property
    def weight(self) -> int:
        return self.segment.weight * self.live_count // max(self.segment.size, 1)

    def live(self) -> Mask:
        live = np.ones(self.segment.size, np.bool_)
        live[self.deleted] = False
        return live

    def file_keys(self) -> I64:
        """For each live document, the key of the file that it came from, or zero."""
        return self.segment.origins[self.live(), 0]

    def deleted_passages(self) -> U32 | I64:
        segment = self.segment
        if not len(self.deleted) or len(segment.index.lengths) == segment.size:
            return self.deleted
        return np.flatnonzero(~self.live_passages())

    def live_passages(self) -> Mask:
        return np.repeat(self.live(), np.diff(self.segment.firsts))

    def live_ids(self) -> Iterator[bytes]:
        return compress(self.segment.ids.to_list(), self.live().tolist())

    def passage_count(self) -> int:
        return int(self.live_passages().sum())

    def without(self, rows: U32) -> "Part":
        (live := self.live())[rows] = False
        deleted = np.flatnonzero(~live).astype(np.uint32)
        return (
            self
            if len(deleted) == len(self.deleted)
            else self._replace(deleted=deleted, deleted_entry=None)
        )

    def saved(self, folder: Folder) -> "Part":
        if self.deleted_entry or not len(self.deleted):
            return self
        entry = write_file(folder, "deleted", {"rows": self.deleted}, {})
        return self._replace(deleted_entry=entry)

    def records(self) -> Iterator[Record]:
        return compress(self.segment.records(), self.live().tolist())

    def sample(self, script: Script) -> tuple[float, list[str]]:
        """About how many live words it has in an undecided script, and a sample of them."""
        if script not in self.segment.word_counts:
            return 0, []
        file = self.segment.file
        with parsing(file.name):
            words = decode(file.array(f"{script.name}.words", np.uint8).data).splitlines()
            is_live = self.live()[file.array(f"{script.name}.documents", np.uint32)]
        sample = list(compress(words, is_live.tolist()))
        return self.segment.word_counts[script] * len(sample) / max(len(words), 1), sample


def reader_of(parts: Sequence[Part]) -> Reader:
    return Reader(
        [part.segment.index for part in parts],
        [part.segment.file.name for part in parts],
        [part.deleted_passages() for part in parts],
    )
