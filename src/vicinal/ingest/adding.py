"""Adding files to a collection, with errors that name the file and line."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from vicinal.collection import Collection
from vicinal.collection.locations import discard_if_empty
from vicinal.errors import DocumentError, DuplicateIdError, SourceError
from vicinal.ingest.sources import Source
from vicinal.readers import read_documents


def add_files(
    collection: Collection,
    sources: Sequence[Source],
    on_progress: Callable[[int], None] = lambda done: None,
) -> int:
    """Add every document of the files in one commit, and return how many there were.

    `on_progress` is told how many of the files' bytes have been read.
    """
    path, line, done = Path(), 0, 0

    def report(read: int) -> None:
        on_progress(done + read)

    def documents() -> Iterator[dict[str, Any]]:
        nonlocal path, line, done
        for path, name, size in sources:
            for line, document in read_documents(path, name, report):  # noqa: B007
                yield document
            done += size
            report(0)

    try:
        return collection.add(documents(), unique=True)
    except DocumentError as error:
        # `add` checks a document before it asks for the next, so this is the one at fault.
        raise SourceError(path, line, error.reason) from None
    except DuplicateIdError as error:
        (file, at), (path, line) = islice(_places_of(error.id, sources), 2)
        first = f"{file}, line {at}" if at else file
        raise SourceError(path, line, f"the id {error.id!r} is also that of {first}") from None


@contextmanager
def creating(path: Path, **settings: Any) -> Iterator[Collection]:
    """A new collection, which is not left behind if filling it fails."""
    existed = path.exists()
    collection = Collection.create(path, **settings)
    try:
        yield collection
    except BaseException:
        with suppress(Exception):
            discard_if_empty(path)
            if not existed:
                path.rmdir()
        raise


def _places_of(id_: str, sources: Sequence[Source]) -> Iterator[tuple[Path, int]]:
    for source in sources:
        for line, document in read_documents(source.path, source.name):
            if str(document["_id"] if document.get("id") is None else document["id"]) == id_:
                yield source.path, line
