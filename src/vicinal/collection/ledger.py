"""The files that a collection was filled from, as they were when it last read them."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vicinal.kernels.strings import Strings, pack
from vicinal.kernels.types import I64
from vicinal.store.arrays import parsing, prefixed
from vicinal.store.files import StoredFile, verify_file, write_file
from vicinal.store.folders import Folder
from vicinal.utf8 import decode, encode


class Seen(NamedTuple):
    key: int  # which its documents carry, and which stays if it is renamed
    size: int
    stamp: int  # a hash of its times; zero if they were too recent to trust
    checksum: int
    manner: int  # a hash of how it was read
    root: int  # a hash of the name of the source that it was found by
    documents: int  # -1 unless all of it was read


class Ledger(StoredFile):
    @classmethod
    def write(cls, folder: Folder, files: Mapping[str, Seen]) -> "Ledger":
        facts = np.array(list(files.values()), np.int64).reshape(-1, len(Seen._fields))
        arrays = {"facts": facts, **prefixed("names", pack(list(map(encode, files)))._asdict())}
        return cls(folder, write_file(folder, "ledger", arrays, {}))

    def files(self) -> dict[str, Seen]:
        """By name."""
        names, facts = self._parts
        with parsing(self.file.name):
            return dict(
                zip(map(decode, names.to_list()), map(Seen._make, facts.tolist()), strict=True)
            )

    def name_of(self, key: int) -> str | None:
        if (row := self._rows.get(key)) is None:
            return None
        with parsing(self.file.name):
            return decode(self._parts[0].at(row))

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {key: row for row, key in enumerate(self._parts[1][:, 0].tolist())}

    @cached_property
    def _parts(self) -> tuple[Strings, I64]:
        verify_file(self.file, self.entry)  # what it says decides what is deleted
        names, facts = self.file.strings("names"), self.file.array("facts", np.int64, 2)
        self.file.require(
            facts.shape == (names.size, len(Seen._fields)), "its parts differ in length"
        )
        return names, facts
