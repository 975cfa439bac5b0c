"""Saving a fitted object as one file: arrays, settings in JSON, and a checksum at the end."""

import json
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from numpy.typing import DTypeLike

from vicinal.errors import DamagedError, InputError, StoreError, describe
from vicinal.kernels.types import U8
from vicinal.store.arrays import MAGIC, ArrayFile, Arrays, lay_out, parsing
from vicinal.store.files import FORMAT_VERSION, check_version, checksum
from vicinal.store.folders import PathLike, map_file, replace_file

_CHECKSUM_SIZE = 16


def save_object(path: PathLike, kind: str, arrays: Arrays, notes: Mapping[str, Any]) -> None:
    header = json.dumps({**notes, "vicinal": FORMAT_VERSION, "kind": kind}, default=_plain)
    pieces = lay_out(arrays, json.loads(header))
    replace_file(Path(path), [*pieces, checksum(pieces).encode()])


def open_object(path: PathLike, kind: str) -> ArrayFile:
    """Map a file that holds this kind of object, and verify its checksum."""
    try:
        content = map_file(Path(path))
    except OSError as error:
        raise StoreError(f"cannot read {path}: {error.strerror or error}") from error
    if content[: len(MAGIC)] != MAGIC:
        raise StoreError(f"{path} was not saved by vicinal")
    if checksum([memoryview(content)[:-_CHECKSUM_SIZE]]).encode() != content[-_CHECKSUM_SIZE:]:
        raise DamagedError(str(path), "it fails its checksum")
    file = ArrayFile(str(path), content)
    with parsing(file.name):
        check_version(path, file.notes["vicinal"])
        if file.notes["kind"] != kind:
            raise StoreError(f"{path} holds a {file.notes['kind']}, not a {kind}")
    return file


class Saveable:
    """For a class that has scikit-learn's `get_params`."""

    get_params: Any

    def save(self, path: PathLike) -> None:
        """Write this to a file, in one atomic step. Loading it runs no code."""
        save_object(path, type(self).__name__, *self.contents())

    @classmethod
    def load(cls, path: PathLike, **settings: Any) -> Self:
        """Read what `save` wrote. A function is never saved, so give such a setting again."""
        return cls.from_file(open_object(path, cls.__name__), **settings)

    def contents(self) -> tuple[Arrays, dict[str, Any]]:
        """The arrays and notes of a file that `from_file` reads."""
        arrays, state = self._state()
        notes = {"settings": self.get_params(False) | state.pop("settings", {}), **state}
        return arrays, json.loads(json.dumps(notes, default=_plain))

    @classmethod
    def from_file(cls, file: ArrayFile, **settings: Any) -> Self:
        with parsing(file.name):
            loaded = cls(**file.notes["settings"] | settings)
            loaded._restore(file)
        return loaded

    def packed(self) -> U8:
        """Its file, as an array for another object's."""
        return np.frombuffer(b"".join(lay_out(*self.contents())), np.uint8)

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        """What fitting has learnt."""
        return {}, {}

    def _restore(self, file: ArrayFile) -> None:
        """Take that back, checking whatever a kernel will rely on."""


def _plain(setting: object) -> object:
    if isinstance(setting, np.dtype) or any(setting is t for t in (np.float32, np.float64, float)):
        return np.dtype(cast(DTypeLike, setting)).name
    if hasattr(setting, "tolist"):
        return setting.tolist()
    if isinstance(setting, Set | range):
        return sorted(setting)
    if isinstance(setting, np.random.RandomState):
        return None  # what was drawn from it is saved
    reason = "files hold no code" if callable(setting) else "give a list or a plain value"
    raise InputError(f"a setting that is {describe(setting)} cannot be saved: {reason}")
