"""What a list of hits shows of each, read from the segments without reading whole documents."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vicinal.collection.documents import LONGEST_ID
from vicinal.collection.snapshot import Snapshot
from vicinal.errors import DamagedError
from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import signed, unsigned
from vicinal.kernels.ordered import lower_bound
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import PADDING, Strings, append_bytes
from vicinal.kernels.topk import NO_KEY, key_row, key_score, split_keys
from vicinal.kernels.types import F32, I64, U8, U32
from vicinal.postings.passages import Passages
from vicinal.store.gathering import END, START, Gatherer, note_record
from vicinal.store.values import read_value

_TEXT, _TITLE, _METADATA, _LAYOUT = range(4)
_TABLES = 3  # of a segment: texts, metadata and layouts
_AT_ONCE = 1 << 20  # bytes
_NOWHERE = (None, None, None)


class Shown(NamedTuple):
    texts: Strings  # of the passages
    titles: list[bytes]
    metadata: list[bytes]
    places: Sequence[Sequence[Any]]  # each passage's heading, page and line


class _Directory(NamedTuple):
    ids: int  # the address of the segments'
    bases: U32  # the number of each segment's first document
    owners: U32


class Lister:
    def __init__(self, snapshot: Snapshot, passages: Passages) -> None:
        self._segments, self._passages = [part.segment for part in snapshot.parts], passages
        ids = [segment.id_table.strings for segment in self._segments]
        self._ids = Pinned(*ids)
        self._directory = Pinned(_Directory(self._ids.address, snapshot.bases, passages.owners))
        #: The bytes that most ids fit in.
        self.id_size = 8 + 2 * max((len(each.data) // (each.size or 1) for each in ids), default=0)

    def ids_and_scores(self, keys: I64) -> tuple[F32, bytes, list[int]]:
        """For rows of keys, those parts of `Ranked`."""
        scores, ends = np.empty(keys.shape, np.float32), np.empty(2 * len(keys), np.int64)
        room, size = -1, keys.size * self.id_size
        while size > room:
            room, ids = size, np.empty(size + len(PADDING), np.uint8)
            size = _read_keys(keys, self._directory.address, scores, ids, ends)
        if size < 0:
            name = self._segments[~size].file.name
            raise DamagedError(name, "the bounds of its ids are out of order")
        return scores, ids[:size].tobytes(), ends.tolist()

    def shown(self, keys: I64) -> Iterator[Shown]:
        """In pieces, if the texts are long."""
        count, wanted = len(keys), np.empty((4, len(keys), 3), np.int64)
        size, layout_size = _locate(keys, self._directory.address, self._gatherer.address, wanted)
        places: Sequence[Sequence[Any]] = [_NOWHERE] * count
        if size + layout_size > _AT_ONCE and count > 1:
            for half in np.array_split(keys, 2):
                yield from self.shown(half)
            return
        if layout_size:
            layouts = self._gatherer.read(wanted[_LAYOUT:], layout_size).to_list()
            places, spared = self._narrow(wanted[_TEXT], layouts, keys)
            size -= spared
        data, bounds = self._gatherer.read(wanted[:_LAYOUT], size)
        others = Strings(data, bounds[count:]).to_list()
        texts = Strings(data[: bounds.item(count) + len(PADDING)], bounds[: count + 1])
        yield Shown(texts, others[:count], others[count:], places)

    @cached_property
    def _gatherer(self) -> Gatherer:
        return Gatherer([table for segment in self._segments for table in segment.tables])

    def _narrow(
        self, texts: I64, layouts: list[bytes], keys: I64
    ) -> tuple[list[Sequence[Any]], int]:
        """Cut each text down to the key's passage. Returns the places, and the bytes cut off."""
        places, spared = list[Sequence[Any]](), 0
        for text, layout, passage in zip(texts, layouts, split_keys(keys)[0].tolist(), strict=True):
            place: Sequence[Any] = _NOWHERE
            if layout:
                first = self._passages.of(self._passages.owner(passage)).start
                start, end, *place = read_value(layout)[passage - first]
                if whole := range(text[START], text[END]):
                    part = whole[start:end] or whole[:0]  # a stranger's layout may lead anywhere
                    text[START], text[END] = part.start, part.stop
                    spared += len(whole) - len(part)
            places.append(place)
        return places, spared


@kernel
def _read_keys(keys: I64, address: int, scores: F32, out: U8, ends: I64) -> int:
    """Returns the size of the ids, even if they do not fit; or the complement of a bad segment."""
    directory, at = unpin(_Directory, address, 0), signed(0)
    for query in range(len(keys)):
        count = 0
        while count < keys.shape[1] and keys[query, count] != NO_KEY:
            scores[query, count] = key_score(keys[query, count])
            segment, row = _find(directory, keys[query, count])
            data, bounds = unpin(Strings, directory.ids, segment)
            start, end = signed(bounds[unsigned(row)]), signed(bounds[unsigned(row + 1)])
            if not 0 <= end - start <= LONGEST_ID or end + 8 > len(data):
                return ~segment
            if at + end - start + 8 < len(out):
                out[unsigned(append_bytes(out, at, data, start, end))] = 0
            at, count = at + end - start + 1, count + 1
        ends[2 * query], ends[2 * query + 1] = count, at
    return at


@kernel
def _locate(keys: I64, address: int, tables: int, wanted: I64) -> tuple[int, int]:
    """Note the stretches of each hit. Returns the size of all but the layouts, and of those."""
    directory, size, layout_size = unpin(_Directory, address, 0), 0, 0
    for hit in range(len(keys)):
        segment, row = _find(directory, keys[hit])
        first = _TABLES * segment
        size += note_record(tables, first, 2 * row, wanted[_TITLE, hit])
        size += note_record(tables, first, 2 * row + 1, wanted[_TEXT, hit])
        size += note_record(tables, first + 1, row, wanted[_METADATA, hit])
        layout_size += note_record(tables, first + 2, row, wanted[_LAYOUT, hit])
    return size, layout_size


@helper
def _find(directory: _Directory, key: int) -> tuple[int, int]:
    """The segment of a key's document, and its row there."""
    document = signed(directory.owners[key_row(key)]) if len(directory.owners) else key_row(key)
    segment = lower_bound(directory.bases, signed(1), document + 1) - 1
    return segment, document - signed(directory.bases[unsigned(segment)])
