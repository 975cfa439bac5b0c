"""Reading one file into *parcels* of records that are ready to be indexed."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import xxhash

from vicinal.collection.documents import ORIGIN, to_record
from vicinal.errors import InputError, SourceError
from vicinal.readers import Options, Reading, read_documents
from vicinal.readers.pieces import Piece, read_piece
from vicinal.store.values import value_writer

_PARCEL_SIZE = 1 << 20  # bytes


class Job(NamedTuple):
    path: str | None  # None for standard input
    name: str
    key: int  # for the origin of its records; zero for none
    options: Options


class Parcel(NamedTuple):
    fields: list[bytes]  # of each record in turn
    lines: list[int]  # by record
    problems: list[tuple[int | None, str]]  # lines and reasons
    read: int = 0  # bytes of the file so far
    checksum: int | None = None  # of the file, in its last parcel

    @classmethod
    def failure(cls, reason: str) -> "Parcel":
        return cls([], [], [(None, reason)], checksum=0)


def parcels_of(
    job: Job, on_progress: Callable[[], None] = lambda: None, piece: Piece | None = None
) -> Iterator[Parcel]:
    """Of a whole file, or of a piece. What goes wrong is not raised, but is in a parcel."""
    parcel, size, read, checksum, write = Parcel([], [], []), 0, 0, 0, value_writer()

    def progress(done: int) -> None:
        nonlocal read
        read = done
        on_progress()

    def reject(error: SourceError) -> None:
        nonlocal size
        parcel.problems.append(error.args[1:])
        size += 100

    reading = Reading(
        None if job.path is None else Path(job.path), job.name, job.options, progress, reject
    )
    try:
        checksum = checksum_of(job.path, on_progress) if job.path and not piece else 0
        for line, document in read_piece(reading, piece) if piece else read_documents(reading):
            try:
                id_, *content, _ = to_record(document, False, write)
            except InputError as error:
                reading.reject(line, str(error))
                continue
            whole = b"\xff".join(content)
            origin = ORIGIN.pack(job.key, xxhash.xxh3_64_intdigest(whole)) if job.key else b""
            parcel.fields.extend((id_, *content, origin))
            parcel.lines.append(line)
            if (size := size + len(whole) + 100) >= _PARCEL_SIZE:
                yield parcel._replace(read=read)
                parcel, size = Parcel([], [], []), 0
    except SourceError as error:
        reject(error)
    yield parcel._replace(read=read, checksum=checksum)


def checksum_of(path: str, on_progress: Callable[[], None] = lambda: None) -> int:
    digest = xxhash.xxh3_64()
    try:
        if not Path(path).is_file():
            raise OSError("it is not a plain file")
        with Path(path).open("rb", 0) as file:
            while block := file.read(1 << 18):
                digest.update(block)
                on_progress()
    except OSError as error:
        raise SourceError(path, None, error.strerror or str(error)) from error
    return digest.intdigest() >> 1
