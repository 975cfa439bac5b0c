"""From a path on the command line to a collection."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from vicinal.cli import reports
from vicinal.cli.terminal import counted, progress, say
from vicinal.collection import Collection
from vicinal.collection.locations import discard_if_empty, is_collection
from vicinal.collection.scoring import MODES
from vicinal.errors import InputError, one_of
from vicinal.readers import Options, Reading
from vicinal.readers.opening import read_text

_MANY_FILES = 1000
_MANY_BYTES = 20 << 20


@contextmanager
def opened_or_created(
    path: Path, settings: dict[str, Any], meaning: dict[str, Any]
) -> Iterator[Collection]:
    """A new collection is not left behind if nothing went into it."""
    if is_collection(path):
        refuse_other_settings(collection := Collection.open(path), settings)
        yield collection
        return
    existed, collection = path.exists(), Collection.create(path, **settings, **meaning)
    try:
        yield collection
    except BaseException:
        with suppress(Exception):
            discard_if_empty(path)
            if not existed:
                path.rmdir()
        raise


@contextmanager
def resumable(collection: Collection) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(f"Stopped; {collection.path} holds {len(collection):,}. Run the same command to go on.")
        raise


def catch_up(collection: Collection) -> None:
    if pending := collection.info()["pending"]:
        meanwhile = " Keyword search works meanwhile." if collection.path else ""
        say(f"Making the vectors of {counted(pending, 'passage')}.{meanwhile}")
        with progress("Encoding") as on_progress:
            collection.catch_up(on_progress=on_progress)


def is_list(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".txt") and not path.is_dir()


def read_texts(path: Path, options: Options) -> Collection | dict[str, str]:
    """A plain text file gives its lines, and anything else its documents."""
    if is_list(path):
        lines = enumerate(read_text(Reading(path, "", options.checked())).split("\n"), 1)
        return {f"line {number}": line.strip() for number, line in lines if line.strip()}
    return open_or_read(path, {}, None, options)


def open_or_read(
    path: Path, settings: dict[str, Any], mode: str | None = None, options: Options | None = None
) -> Collection:
    if not is_collection(path):
        return read_into_memory(path, settings, [mode] if mode else [], options, is_strict=False)
    collection = Collection.open(path)
    if settings:
        refuse_other_settings(collection, settings)
    return collection


def refuse_other_settings(collection: Collection, settings: dict[str, Any]) -> None:
    analysis, analyzer = dict(settings), collection.analyzer
    is_same = (
        "semantic" not in settings or analysis.pop("semantic") == collection.info()["semantic"]
    )
    if not is_same or analyzer.changed(**analysis) != analyzer.changed():
        raise InputError(f"{collection.path} has other settings; change them with vicinal reindex")


def read_into_memory(
    path: Path,
    settings: dict[str, Any],
    modes: Sequence[str],
    options: Options | None,
    is_strict: bool,
) -> Collection:
    """A collection in memory, with vectors if a mode needs them."""
    from vicinal.ingest import sync
    from vicinal.ingest.sources import find_sources

    if any(one_of("mode", mode, MODES) != "keyword" for mode in modes):
        settings = {"semantic": "lsi"} | settings
    collection = Collection.create(**settings)
    found = find_sources([path], path if path.is_dir() else path.parent)
    size = sum(source.status.st_size for source in found.files.values())
    if not is_strict and (len(found.files) >= _MANY_FILES or size >= _MANY_BYTES):
        say(
            f"Reading {counted(len(found.files), 'file')}, {size / 1e6:,.0f} MB. "
            f"To do that only once, run: vicinal index NAME.vicinal {shlex.quote(str(path))}"
        )
    with progress("Reading") as on_progress:
        problems = sync(collection, found, options, wait=False, on_progress=on_progress).problems
    reports.show_problems(problems, is_fatal=is_strict or not len(collection))
    languages = reports.describe_languages(collection.info())
    say(f"Read {counted(len(collection), 'document')}. Language: {languages}.")
    catch_up(collection)
    return collection
