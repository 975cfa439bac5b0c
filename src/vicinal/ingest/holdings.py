"""Which file each document of some segments came from."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import compress

import numpy as np

from vicinal.collection.documents import Record
from vicinal.collection.segment import Part
from vicinal.kernels.hashing import find_strings
from vicinal.kernels.strings import Strings, pack, take
from vicinal.kernels.types import I64, Mask


class Holdings:
    def __init__(self, parts: Iterable[Part]) -> None:
        self._parts = [(part, part.live()) for part in parts]
        self._verified = set[int]()

    @cached_property
    def counts(self) -> Counter[int]:
        """Of live documents, by the key of their file."""
        keys = [part.file_keys() for part, _ in self._parts]
        found, counts = np.unique(
            np.concatenate([np.empty(0, np.int64), *keys]), return_counts=True
        )
        return Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))

    def origins_of(self, ids: Strings) -> tuple[Mask, I64]:
        """Whether each id is held; and its file's key and its digest, or zeros."""
        is_held, origins = np.zeros(ids.size, np.bool_), np.zeros((ids.size, 2), np.int64)
        for part, live in self._parts:
            rows = find_strings(part.segment.id_table, ids)
            if len(found := np.flatnonzero((rows >= 0) & live[rows])):
                is_held[found], origins[found] = True, part.segment.origins[rows[found]]
        return is_held, origins

    def ids_from(self, keys: Collection[int]) -> Strings:
        found = list[bytes]()
        for (part, _), mask in zip(self._parts, self._masks(keys), strict=True):
            found += take(part.segment.ids.spans, np.flatnonzero(mask).astype(np.uint32)).to_list()
        return pack(found)

    def records_from(self, keys: Collection[int]) -> Iterator[Record]:
        for (part, _), mask in zip(self._parts, self._masks(keys), strict=True):
            if mask.any():
                yield from compress(part.segment.records(), mask.tolist())

    def _masks(self, keys: Collection[int]) -> Iterator[Mask]:
        for number, (part, live) in enumerate(self._parts):
            mask = live & np.isin(part.segment.origins[:, 0], list(keys))
            if number not in self._verified and mask.any():
                part.segment.verify()  # never delete by damage
                self._verified.add(number)
            yield mask
