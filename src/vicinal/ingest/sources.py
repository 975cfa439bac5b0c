"""Which files a user's paths stand for, and the id that each one gets."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

from vicinal.errors import SourceError
from vicinal.readers import KNOWN_TYPES, is_readable


class Source(NamedTuple):
    path: Path
    name: str  # the id of its document
    size: int


def find_sources(paths: Iterable[Path], home: Path) -> list[Source]:
    """The files named, and the readable files under the folders named, each once.

    A file under `home` is named by its path from there, and any other by its full path. So a name
    does not depend on how the path was typed, and two files never share one.
    """
    sources, home = {}, _real(home)
    for path in paths:
        try:
            files = list(_walk(path)) if path.is_dir() else [path]
            for file in files:
                real = _real(file)
                name = (real.relative_to(home) if real.is_relative_to(home) else real).as_posix()
                sources[name] = Source(file, legible(name), file.stat().st_size)
        except OSError as error:
            raise SourceError(error.filename or path, None, error.strerror or str(error)) from error
        if not files:
            raise SourceError(path, None, f"it holds no file that vicinal reads: {KNOWN_TYPES}")
    return list(sources.values())


def legible(name: str) -> str:
    """A file's name or a command's argument, with the UTF-8 in it that the locale left unread."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises RuntimeError on a loop of links


def _walk(root: Path) -> Iterator[Path]:
    """Leaves out what is hidden, and links to files outside `root`."""

    def fail(error: OSError) -> NoReturn:
        raise error

    inside = _real(root)
    for folder, folders, files in os.walk(root, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            path = Path(folder, name)
            if name.startswith(".") or not is_readable(path) or not path.is_file():
                continue
            if not path.is_symlink() or _real(path).is_relative_to(inside):
                yield path
