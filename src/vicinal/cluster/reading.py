"""The texts of files, as partitions."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from vicinal.cluster.link import Link
from vicinal.cluster.partitions import Partitions
from vicinal.cluster.shares import Share, divide, read_share, refuse_stdin
from vicinal.collection.documents import FIELDS
from vicinal.errors import SourceError, one_of
from vicinal.ingest.parcels import Job
from vicinal.ingest.sources import find_sources
from vicinal.ingest.syncing import checked_time_limit
from vicinal.readers import Options
from vicinal.store.folders import PathLike
from vicinal.utf8 import decode

CHUNK = 20_000  # documents

_PLACES = {"id": 0, "title": 1, "text": 2}  # in a record


def read_field(
    link: Link,
    sources: Iterable[PathLike] | PathLike,
    options: Options,
    field: str,
    time_limit: float | None,
) -> Partitions[list[str]]:
    work = partial(
        _chunks, _PLACES[one_of("field", field, _PLACES)], checked_time_limit(time_limit)
    )
    refuse_stdin(found := find_sources(sources, Path.cwd()))
    if found.problems:
        raise found.problems[0]
    files, options = list(found.files.values()), options.checked()
    jobs = [Job(source.path, source.name, 0, options) for source in files]
    return Partitions.of(link, divide(link, jobs, files, 1)).flat_map(work)


def _chunks(place: int, time_limit: float, share: Share) -> Iterator[list[str]]:
    values = _values(place, time_limit, share)
    while chunk := list(islice(values, CHUNK)):
        yield chunk


def _values(place: int, time_limit: float, share: Share) -> Iterator[str]:
    paths = iter(dict.fromkeys(str(portion.path) for portion in share))
    path = next(paths)
    for parcel in read_share(share, time_limit):
        if parcel.problems:
            raise SourceError(path, *parcel.problems[0])
        yield from map(decode, parcel.fields[place::FIELDS])
        if parcel.checksum is not None:
            path = next(paths, path)
