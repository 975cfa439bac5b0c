"""Immutable files, and the manifest that names them with their sizes and checksums."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import xxhash

from vicinal.errors import DamagedError, StoreError
from vicinal.store.arrays import ArrayFile, Arrays, lay_out, parsing
from vicinal.store.folders import MANIFEST, Folder

FORMAT_VERSION = 1

_FILE_NAME = re.compile(r"[0-9a-f]{16}\.(segment|deleted|vectors|model|ledger)")


class FileEntry(NamedTuple):
    name: str
    size: int
    checksum: str


def write_file(folder: Folder, kind: str, arrays: Arrays, notes: Mapping[str, Any]) -> FileEntry:
    """Write arrays under a new name. They are part of nothing until a manifest names them."""
    name, pieces = f"{os.urandom(8).hex()}.{kind}", lay_out(arrays, notes)
    folder.write(name, pieces)
    return FileEntry(name, sum(map(len, pieces)), checksum(pieces))


def read_file(folder: Folder, entry: FileEntry, *, verify: bool = False) -> ArrayFile:
    """Map a file. With `verify`, also read it all and compare its checksum."""
    if not _FILE_NAME.fullmatch(entry.name):
        raise DamagedError(shown(folder, MANIFEST), f"it names a foreign file, {entry.name!r}")
    content, name = folder.read(entry.name), shown(folder, entry.name)
    if len(content) != entry.size:
        raise DamagedError(name, f"it has {len(content)} bytes where {entry.size} were written")
    file = ArrayFile(name, content)
    if verify:
        verify_file(file, entry)
    return file


class StoredFile:
    """One that a manifest names. Another process is sent its name, and maps it for itself."""

    def __init__(self, folder: Folder, entry: FileEntry) -> None:
        self.entry, self.file, self._folder = entry, read_file(folder, entry), folder

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._folder, self.entry)


def verify_file(file: ArrayFile, entry: FileEntry) -> None:
    file.require(checksum([memoryview(file.content)]) == entry.checksum, "it fails its checksum")


def sweep(folder: Folder, kept: Iterable[FileEntry]) -> None:
    """Remove the files of ours that no commit needs. Only the writer may."""
    for name in set(folder.names()).difference(entry.name for entry in kept):
        if _FILE_NAME.fullmatch(name):
            folder.remove(name)


def write_manifest(folder: Folder, content: Mapping[str, Any]) -> None:
    manifest = {"vicinal": FORMAT_VERSION, "checksum": _json_checksum(content), "content": content}
    folder.publish(json.dumps(manifest).encode())


def parse_manifest(folder: Folder, raw: bytes) -> dict[str, Any]:
    name = shown(folder, MANIFEST)
    with parsing(name):
        manifest = json.loads(raw)
        if "vicinal" not in manifest:
            raise StoreError(f"{folder.path} is not a collection: its {MANIFEST} is not vicinal's")
        check_version(name, manifest["vicinal"])
        if manifest["checksum"] != _json_checksum(manifest["content"]):
            raise DamagedError(name, "it fails its checksum")
        return dict(manifest["content"])


def check_version(path: object, version: object) -> None:
    if version != FORMAT_VERSION:
        raise StoreError(
            f"{path} has format version {version!r}, and this release of vicinal "
            f"reads version {FORMAT_VERSION}; upgrade vicinal to open it"
        )


def shown(folder: Folder, name: str) -> str:
    return str(folder.path / name) if folder.path else name


def checksum(pieces: Iterable[bytes | memoryview]) -> str:
    digest = xxhash.xxh3_64()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def _json_checksum(content: object) -> str:
    return checksum([json.dumps(content, sort_keys=True).encode()])
