"""Dividing files into *shares*, which workers read for themselves."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from vicinal.cluster.link import Link, UnseenError
from vicinal.cluster.partitions import Partitions
from vicinal.errors import ClusterError, InputError
from vicinal.ingest.parcels import Job, Parcel, checksum_of, parcels_of
from vicinal.ingest.pool import Pool
from vicinal.ingest.sources import Found, Source
from vicinal.readers import Reading
from vicinal.readers.pieces import Piece, cut, measure

SMALLEST_SHARE, LARGEST_SHARE = 64 << 10, 20 << 20  # bytes of files


class Portion(NamedTuple):
    """A file, or a piece of one."""

    job: Job
    size: int
    stamp: tuple[int, int]  # the file's size and time
    piece: Piece | None = None
    checksum: int | None = None  # of the file, with its last piece

    @property
    def path(self) -> Path:
        return Path(str(self.job.path))

    @property
    def reading(self) -> Reading:
        return Reading(self.path, self.job.name, self.job.options)


Share = list[Portion]


def refuse_stdin(found: Found) -> None:
    if found.has_stdin:
        raise InputError("a cluster's workers read their own files, so not standard input")


def divide(
    link: Link, jobs: Sequence[Job], sources: Sequence[Source], per_thread: int
) -> list[Share]:
    """Shares of like size, in order: some for each thread, or a multiple of that."""
    total, turn = sum(s.status.st_size for s in sources), per_thread * link.threads()
    size = max(total / (turn * -(-total // (turn * LARGEST_SHARE)) or 1), SMALLEST_SHARE)
    portions = _counted(
        link, [p for pair in zip(jobs, sources, strict=True) for p in _portions(*pair, size)]
    )
    shares, done = dict[int, Share](), 0
    for portion in portions:
        shares.setdefault(int((done + portion.size / 2) / size), []).append(portion)
        done += portion.size
    return list(shares.values())


def read_share(share: Share, time_limit: float) -> Iterator[Parcel]:
    """On a worker. Together, the shares give the parcels that the files would."""
    for is_whole, run in groupby(share, lambda portion: portion.piece is None):
        portions = list(map(_checked, run))
        if is_whole:
            with closing(Pool(1, time_limit)) as pool:
                yield from pool.read([p.job for p in portions], [p.size for p in portions])
            continue
        for portion in portions:
            for parcel in parcels_of(portion.job, piece=portion.piece):
                yield parcel._replace(
                    read=portion.piece.stop if portion.piece else 0,
                    checksum=None if parcel.checksum is None else portion.checksum,
                )
            _checked(portion)


def _portions(job: Job, source: Source, size: float) -> list[Portion]:
    job, status = job._replace(path=str(Path(source.path).absolute())), source.status
    whole = Portion(job, status.st_size, (status.st_size, status.st_mtime_ns))
    pieces = cut(whole.reading, round(whole.size / size)) if whole.size > 1.5 * size else []
    return [whole._replace(size=p.stop - p.start, piece=p) for p in pieces] or [whole]


def _counted(link: Link, portions: list[Portion]) -> Iterator[Portion]:
    """A row's number and line depend on the pieces before its own."""
    pieces = [portion for portion in portions if portion.piece]
    counts, lines, rows = iter(Partitions.of(link, pieces).map(_count)), 0, 0
    for portion in portions:
        if piece := portion.piece:
            more_lines, more_rows, checksum = next(counts)
            lines, rows = (lines, rows) if piece.start else (0, 0)
            piece = piece._replace(lines_before=lines, rows_before=rows)
            portion = portion._replace(piece=piece, checksum=checksum)
            lines, rows = lines + more_lines, rows + more_rows
        yield portion


def _count(portion: Portion) -> tuple[int, int, int | None]:
    piece = _checked(portion).piece
    assert piece
    checksum = checksum_of(str(portion.path)) if piece.stop >= portion.stamp[0] else None
    return *measure(portion.reading, piece), checksum


def _checked(portion: Portion) -> Portion:
    try:
        status = portion.path.stat()
    except FileNotFoundError:
        raise UnseenError(str(portion.path)) from None
    except OSError:
        return portion  # reading it will tell what is wrong
    if portion.piece and (status.st_size, status.st_mtime_ns) != portion.stamp:
        raise ClusterError(f"{portion.path} changed while it was being read; try again")
    return portion
