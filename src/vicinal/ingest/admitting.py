"""Deciding which of the records that were read go into the collection."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import compress
from typing import NamedTuple, cast

import numpy as np

from vicinal.collection.documents import FIELDS, ORIGIN, Record
from vicinal.errors import SourceError
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.parcels import Parcel
from vicinal.kernels.hashing import GrowingSet
from vicinal.kernels.strings import Strings, pack
from vicinal.kernels.types import I64, Mask
from vicinal.utf8 import decode

_MOST_PROBLEMS = 3  # that are listed for a file


class Docket(NamedTuple):
    """What the gate needs to know of a parcel."""

    ids: Strings
    origins: I64
    lines: I64
    parcel: Parcel  # which may have lost its records since

    @classmethod
    def of(cls, parcel: Parcel) -> "Docket":
        ids, lines = pack(parcel.fields[::FIELDS]), np.array(parcel.lines, np.int64)
        origins = b"".join(parcel.fields[FIELDS - 1 :: FIELDS]) or bytes(ORIGIN.size * ids.size)
        return cls(ids, np.frombuffer(origins, np.int64).reshape(-1, 2), lines, parcel)

    def without_records(self) -> "Docket":
        return self._replace(parcel=self.parcel._replace(fields=[], lines=[]))

    def records(self, is_wanted: Mask) -> Iterator[Record]:
        records = zip(*[iter(self.parcel.fields)] * FIELDS, strict=True)
        return cast(Iterator[Record], compress(records, is_wanted.tolist()))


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

    def admit(self, docket: Docket, on_repeat: Callable[[int, str], None]) -> Mask:
        ids, given, lines, _ = docket
        is_held, held = self._holdings.origins_of(ids)
        foreign = np.flatnonzero(is_held & (held[:, 0] != given[:, 0])).tolist()
        rivals = {i: name for i in foreign if (name := self._claimant(int(held[i, 0])))}
        rivals |= self._repeats(ids, lines, np.delete(np.arange(ids.size), list(rivals)))
        for i, rival in sorted(rivals.items()):
            on_repeat(lines.item(i), f"the id {decode(ids.at(i))!r} is also that of {rival}")
        is_wanted: Mask = (held != given).any(axis=1) | (given[:, 0] == 0)
        is_wanted[list(rivals)] = False
        self.replaced += int((is_wanted & is_held).sum())
        self.added += int((is_wanted & ~is_held).sum())
        return is_wanted

    def _repeats(self, ids: Strings, lines: I64, chosen: I64) -> dict[int, str]:
        """Note some of the ids as seen. Gives, for each that was so already, where that was."""
        last, numbers = self._seen.count - 1, self._seen.add(ids.spans.pick(chosen)).astype(int)
        is_first = numbers > np.maximum.accumulate(np.append(last, numbers))[:-1]
        self._lines.frombytes(lines[chosen[is_first]].tobytes())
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

    def admit(self, docket: Docket) -> Mask:
        for line, reason in docket.parcel.problems:
            self._note(line, reason)
            self.is_all_seen = False
        self.documents, self.checksum = self.documents + docket.ids.size, docket.parcel.checksum
        return self._gate.admit(docket, self._note) if docket.ids.size else np.empty(0, np.bool_)

    def problems(self) -> list[SourceError]:
        if (more := self.trouble - len(self._listed)) == 0:
            return self._listed
        return [*self._listed, SourceError(self._path, None, f"{more:,} more rows are left out")]

    def _note(self, line: int | None, reason: str) -> None:
        self.trouble += 1
        if len(self._listed) < _MOST_PROBLEMS or line is None:
            self._listed.append(SourceError(self._path, line, reason))
