"""Verifying all that a commit has stored."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from vicinal.collection.documents import from_record
from vicinal.collection.latent import Latent
from vicinal.collection.segment import Part, reader_of
from vicinal.collection.snapshot import Snapshot, files_in
from vicinal.errors import DamagedError
from vicinal.kernels.hashing import find_strings
from vicinal.store.arrays import parsing
from vicinal.store.files import parse_manifest, read_file, shown
from vicinal.store.folders import MANIFEST, Folder


def find_damage(folder: Folder) -> list[DamagedError]:
    """First every file's checksum and, if those hold, the sense of what the files say."""
    while True:
        manifest = folder.manifest()
        try:
            found = _failures(_checksums(folder, manifest)) or _failures(_structure(folder))
        except DamagedError as error:
            found = [error]
        if not found or folder.manifest() == manifest:  # or else a writer may have removed a file
            return found


def _failures(checks: Iterator[Callable[[], object]]) -> list[DamagedError]:
    found = []
    for check in checks:
        try:
            check()
        except DamagedError as error:
            found.append(error)
        except FileNotFoundError as error:
            found.append(DamagedError(str(error.filename), "it is missing"))
    return found


def _checksums(folder: Folder, manifest: bytes) -> Iterator[Callable[[], object]]:
    with parsing(shown(folder, MANIFEST)):
        entries = files_in(parse_manifest(folder, manifest))
    for entry in entries:
        yield partial(read_file, folder, entry, verify=True)


def _structure(folder: Folder) -> Iterator[Callable[[], object]]:
    snapshot = Snapshot.load(folder)
    for number, part in enumerate(snapshot.parts):
        yield partial(_check_part, part, snapshot.parts[:number])
        if part.vectors and snapshot.semantics:
            passages = len(part.segment.index.lengths)
            yield partial(part.vectors.read, passages, snapshot.semantics.dimensions)
    if isinstance(snapshot.semantics, Latent) and snapshot.semantics.model:
        yield partial(snapshot.semantics.model.map_terms, {})
    if snapshot.ledger:
        yield snapshot.ledger.files


def _check_part(part: Part, earlier: tuple[Part, ...]) -> None:
    segment, live = part.segment, part.live()
    file, index, ids = segment.file, segment.index, segment.ids
    with parsing(file.name):
        passages = [len(from_record(record).passages) for record in segment.records()]
    file.require(np.array_equal(passages, np.diff(segment.firsts)), "its passages are miscounted")
    file.require(index.total_length == index.lengths.sum(), "its words are miscounted")
    for name, table in (("ids", segment.id_table), ("terms", index.terms)):
        numbers = find_strings(table, file.strings(name))
        file.require(
            (numbers == np.arange(len(numbers))).all(), f"the table of its {name} is wrong"
        )
    reader_of([Part(segment)]).frequencies()
    for other in earlier:
        rows = find_strings(other.segment.id_table, ids)[live]
        file.require(
            not other.live()[rows[rows >= 0]].any(), "an earlier segment has one of its ids"
        )
