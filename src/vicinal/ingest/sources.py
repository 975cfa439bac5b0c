"""Which files a user's paths stand for, and the name that each one gets."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vicinal.collection.locations import is_collection
from vicinal.errors import SourceError
from vicinal.ingest.ignoring import Ignored
from vicinal.readers import KNOWN_TYPES, is_readable
from vicinal.store.folders import MANIFEST, PathLike
from vicinal.utf8 import legible

STDIN = "-"


class Source(NamedTuple):
    path: str
    name: str
    root: str  # the name of the file or folder that the user gave
    status: os.stat_result
    when: int  # that was taken, in nanoseconds


@dataclass
class Found:
    """A file under `home` is named by its path from there, and any other by its full path.

    So a name does not depend on how a path was typed, and two files never share one.
    """

    home: str
    files: dict[str, Source] = field(default_factory=dict)  # by name
    folders: list[str] = field(default_factory=list)  # the names of those given and looked through
    unseen: list[str] = field(default_factory=list)  # the names of what could not be looked at
    problems: list[SourceError] = field(default_factory=list)
    has_stdin: bool = False
    is_wanted: Callable[[str], bool] = is_readable  # by its name, of a file in a folder

    def name_of(self, real: str) -> str:
        inside = os.path.join(self.home, "")  # noqa: PTH118
        name = "." if real == self.home else real.removeprefix(inside)
        return legible(name.replace(os.sep, "/"))

    def path_of(self, name: str) -> Path:
        return Path(self.home, os.fsdecode(name.encode("utf-8", "surrogateescape")))

    def is_unseen(self, name: str) -> bool:
        return any(is_under(name, unseen) for unseen in self.unseen)

    def is_gone(self, name: str) -> bool:
        """Whether it surely does not exist."""
        if self.is_unseen(name):
            return False
        try:
            self.path_of(name).stat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def add(self, path: str) -> None:
        real = os.path.realpath(path)
        try:
            if not stat.S_ISDIR((status := Path(path).stat()).st_mode):
                name = self.name_of(real if is_readable(real) else os.path.abspath(path))  # noqa: PTH100
                self.files[name] = Source(path, name, name, status, time.time_ns())
            elif is_collection(Path(path)):
                raise OSError("it is a collection; use vicinal export to get its documents")
            else:
                self._walk(path, real)
        except OSError as error:
            self._fail(path, real, error)

    def _walk(self, path: str, real: str) -> None:
        root, count, links = self.name_of(real), 0, list[tuple[os.DirEntry[str], str]]()
        pending, trouble = [(path, real, Ignored.above(Path(real)))], len(self.problems)
        while pending:
            folder, place, ignored = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
                if ".gitignore" in entries:
                    ignored = ignored.and_those_in(Path(place))
            except OSError as error:
                self._fail(folder, place, error)
                continue
            if MANIFEST in entries and is_collection(Path(folder)):
                continue
            inner = []
            for name, entry in sorted(entries.items()):
                if name.startswith((".", "~$")):  # the latter marks an Office file as open
                    continue
                inside = f"{place.rstrip(os.sep)}{os.sep}{name}"
                if entry.is_dir(follow_symlinks=False):
                    if not ignored.has(inside, is_folder=True):
                        inner.append((entry.path, inside, ignored))
                elif self.is_wanted(name) and not ignored.has(inside, is_folder=False):
                    if entry.is_symlink():
                        links.append((entry, inside))
                    else:
                        count += self._take(entry, inside, root)
            pending += reversed(inner)
        for entry, inside in links:
            target = os.path.realpath(inside)
            if Path(target).is_relative_to(real) and self.name_of(target) not in self.files:
                count += self._take(entry, inside, root)
        if not count and trouble == len(self.problems):  # as on a drive that is not mounted
            raise OSError(f"it holds no file that vicinal reads: {KNOWN_TYPES}")
        self.folders.append(root)

    def _take(self, entry: os.DirEntry[str], real: str, root: str) -> bool:
        try:
            status = entry.stat()
        except OSError as error:
            self._fail(entry.path, real, error)
            return False
        if is_file := stat.S_ISREG(status.st_mode):
            name = self.name_of(real)
            self.files.setdefault(name, Source(entry.path, name, root, status, time.time_ns()))
        return is_file

    def _fail(self, path: str, real: str, error: OSError) -> None:
        self.unseen.append(self.name_of(real))
        self.problems.append(SourceError(path, None, error.strerror or str(error)))


def find_sources(
    paths: Iterable[PathLike] | PathLike,
    home: Path,
    is_wanted: Callable[[str], bool] = is_readable,
) -> Found:
    """The files named, and those under the folders named, each once.

    It leaves out what is hidden or ignored by git, links that lead outside, and collections.
    """
    found = Found(os.path.realpath(home), is_wanted=is_wanted)
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    for path in (os.fspath(given) for given in listed):
        if path == STDIN:
            found.has_stdin = True
        else:
            found.add(os.path.expanduser(path))  # noqa: PTH111  (it never raises)
    return found


def is_under(name: str, folder: str) -> bool:
    if folder == ".":
        return not os.path.isabs(name)  # noqa: PTH117
    return name == folder or name.startswith(f"{folder.rstrip('/')}/")
