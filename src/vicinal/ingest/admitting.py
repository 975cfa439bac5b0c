"""Deciding which of the records that were read go into the collection."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import compress
from typing import cast

import numpy as np

from vicinal.collection.documents import FIELDS, Record
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.parcels import Parcel
from vicinal.kernels.hashing import GrowingSet
from vicinal.kernels.strings import Strings, pack
from vicinal.utf8 import decode


class Gate:
    """It lets no id through twice, and no record that the collection holds just so already."""

    def __init__(self, holdings: Holdings, claimant: Callable[[int], str | None]) -> None:
        """`claimant` names the file with a key, if that keeps its ids."""
        self._holdings, self._claimant = holdings, claimant
        self._seen, self._lines = GrowingSet(), array("q")
        self._files, self._firsts = list[str](), list[int]()
        self.added = self.replaced = 0

    def begin(self, file: str) -> None:
        self._files.append(file)
        self._firsts.append(self._seen.count)

    def admit(self, parcel: Parcel, on_repeat: Callable[[int, str], None]) -> Iterator[Record]:
        ids, before = pack(parcel.ids()), self._seen.count
        numbers = self._seen.add(ids.spans).astype(np.int64)
        is_first = numbers > np.maximum.accumulate(np.append(before - 1, numbers))[:-1]
        self._lines.extend(compress(parcel.lines, is_first.tolist()))
        rivals = {i: self._place_of(numbers[i]) for i in np.flatnonzero(~is_first).tolist()}
        is_held, held = self._holdings.origins_of(ids)
        given = np.frombuffer(
            b"".join(parcel.fields[FIELDS - 1 :: FIELDS]) or bytes(held.nbytes), np.int64
        )
        given = given.reshape(-1, 2)
        for i in np.flatnonzero(
            is_first & (held[:, 0] != given[:, 0]) & (held[:, 0] != 0)
        ).tolist():
            if claimant := self._claimant(int(held[i, 0])):
                rivals[i] = claimant
        for i, rival in sorted(rivals.items()):
            on_repeat(parcel.lines[i], f"the id {decode(ids.at(i))!r} is also that of {rival}")
        is_wanted = (held != given).any(axis=1) | (given[:, 0] == 0)
        is_wanted[list(rivals)] = False
        self.replaced += int((is_wanted & is_held).sum())
        self.added += int((is_wanted & ~is_held).sum())
        records = zip(*[iter(parcel.fields)] * FIELDS, strict=True)
        return cast(Iterator[Record], compress(records, is_wanted.tolist()))

    def unseen(self, ids: Strings) -> Strings:
        return pack(list(compress(ids.to_list(), (self._seen.find(ids) < 0).tolist())))

    def _place_of(self, number: int) -> str:
        file, line = self._files[bisect_right(self._firsts, number) - 1], self._lines[number]
        return f"{file}, line {line}" if line else file
