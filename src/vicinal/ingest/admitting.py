"""Deciding which of the records that were read go into the collection."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import compress
from typing import cast

import numpy as np

from vicinal.collection.documents import FIELDS, Record
from vicinal.errors import SourceError
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.parcels import Parcel
from vicinal.kernels.hashing import GrowingSet
from vicinal.kernels.strings import Strings, pack
from vicinal.kernels.types import I64
from vicinal.utf8 import decode

_MOST_PROBLEMS = 3  # that are listed for a file


class Gate:
    """It lets no id through twice, and no record that the collection holds just so already."""

    def __init__(self, holdings: Holdings, claimant: Callable[[int], str | None]) -> None:
        """`claimant` names the file with a key, unless that has given up the ids that it lacks."""
        self._holdings, self._claimant = holdings, claimant
        self._seen, self._lines = GrowingSet(), array("q")
        self._files, self._firsts = list[str](), list[int]()
        self.added = self.replaced = 0

    def begin(self, file: str) -> None:
        self._files.append(file)
        self._firsts.append(self._seen.count)

    def admit(self, parcel: Parcel, on_repeat: Callable[[int, str], None]) -> Iterator[Record]:
        ids, origins = pack(parcel.ids()), b"".join(parcel.fields[FIELDS - 1 :: FIELDS])
        is_held, held = self._holdings.origins_of(ids)
        given = np.frombuffer(origins or bytes(held.nbytes), np.int64).reshape(-1, 2)
        foreign = np.flatnonzero(is_held & (held[:, 0] != given[:, 0])).tolist()
        rivals = {i: name for i in foreign if (name := self._claimant(int(held[i, 0])))}
        rivals |= self._repeats(ids, parcel.lines, np.delete(np.arange(ids.size), list(rivals)))
        for i, rival in sorted(rivals.items()):
            on_repeat(parcel.lines[i], f"the id {decode(ids.at(i))!r} is also that of {rival}")
        is_wanted = (held != given).any(axis=1) | (given[:, 0] == 0)
        is_wanted[list(rivals)] = False
        self.replaced += int((is_wanted & is_held).sum())
        self.added += int((is_wanted & ~is_held).sum())
        records = zip(*[iter(parcel.fields)] * FIELDS, strict=True)
        return cast(Iterator[Record], compress(records, is_wanted.tolist()))

    def _repeats(self, ids: Strings, lines: list[int], chosen: I64) -> dict[int, str]:
        """Note some of the ids as seen. Gives, for each that was so already, where that was."""
        last, numbers = self._seen.count - 1, self._seen.add(ids.spans.pick(chosen)).astype(int)
        is_first = numbers > np.maximum.accumulate(np.append(last, numbers))[:-1]
        self._lines.extend(np.array(lines)[chosen[is_first]].tolist())
        places = map(self._place_of, numbers[~is_first].tolist())
        return dict(zip(chosen[~is_first].tolist(), places, strict=True))

    def unseen(self, ids: Strings) -> Strings:
        return pack(list(compress(ids.to_list(), (self._seen.find(ids) < 0).tolist())))

    def _place_of(self, number: int) -> str:
        file, line = self._files[bisect_right(self._firsts, number) - 1], self._lines[number]
        return f"{file}, line {line}" if line else file


class Intake:
    """One file on its way through the gate."""

    def __init__(self, path: str, gate: Gate) -> None:
        self._path, self._gate, self._listed = path, gate, list[SourceError]()
        self.documents = self.trouble = 0
        #: If not, a row that seems to have vanished may only have been unreadable.
        self.is_all_seen = True
        self.checksum: int | None = None
        gate.begin(path)

    def admit(self, parcel: Parcel) -> Iterator[Record]:
        for line, reason in parcel.problems:
            self._note(line, reason)
            self.is_all_seen = False
        self.documents, self.checksum = self.documents + len(parcel.lines), parcel.checksum
        return self._gate.admit(parcel, self._note) if parcel.lines else iter(())

    def problems(self) -> list[SourceError]:
        if (more := self.trouble - len(self._listed)) == 0:
            return self._listed
        return [*self._listed, SourceError(self._path, None, f"{more:,} more rows are left out")]

    def _note(self, line: int | None, reason: str) -> None:
        self.trouble += 1
        if len(self._listed) < _MOST_PROBLEMS or line is None:
            self._listed.append(SourceError(self._path, line, reason))
