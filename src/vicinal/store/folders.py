"""Where a collection's files live: in a folder, or in memory."""

import mmap
import os
import threading
import time
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from vicinal.errors import DamagedError, StoreError

MANIFEST = "manifest.json"
_NEXT_MANIFEST = "manifest.next"
_LOCK = "writer.lock"
#: The files that a folder may hold besides those named in its manifest.
HOUSEKEEPING = frozenset({MANIFEST, _NEXT_MANIFEST, _LOCK})

LOCK_SECONDS = 60.0
#: A stamp is good for this long, as a commit does not end sooner after it shows. Asking the system
#: for each one would add a third to a quick search.
STAMP_SECONDS = 0.000_25

_WRITERS = set[tuple[Hashable, int]]()  # folders, and the threads that hold or await their locks

PathLike = str | os.PathLike[str]
Pieces = Iterable[bytes | memoryview]


class Folder(Protocol):
    path: Path | None

    def write(self, name: str, pieces: Pieces) -> None:
        """Make a new file, durably."""

    def read(self, name: str) -> mmap.mmap | bytearray:
        """A file's content, which stays readable if the file is then removed."""

    def remove(self, name: str) -> None: ...

    def names(self) -> list[str]: ...

    def publish(self, manifest: bytes) -> None:
        """Replace the manifest: durably, in one step, and after every file written before."""

    def manifest(self) -> bytes: ...

    def stamp(self) -> Hashable:
        """A cheap value that changes when the manifest does."""

    def lock(self) -> AbstractContextManager[object]:
        """The right to write, which one thread of one process holds at a time."""


class DiskFolder:
    def __init__(self, path: Path) -> None:
        self._root = path.absolute()  # the program may change directory
        self.path: Path | None = self._root
        self._manifest = str(self._root / MANIFEST)
        self._stamp: tuple[float, Hashable] = -STAMP_SECONDS, None  # with when it was asked for

    def write(self, name: str, pieces: Pieces) -> None:
        with self._writing(), (self._root / name).open("xb") as file:
            file.writelines(pieces)
            file.flush()
            _sync(file.fileno())

    def read(self, name: str) -> mmap.mmap | bytearray:
        return map_file(self._own_file(name))

    def remove(self, name: str) -> None:
        with suppress(OSError):  # Windows refuses while a reader has it; a later commit retries
            (self._root / name).unlink()

    def names(self) -> list[str]:
        return [path.name for path in self._root.iterdir()]

    def publish(self, manifest: bytes) -> None:
        pending = self._root / _NEXT_MANIFEST
        self.remove(_NEXT_MANIFEST)
        self.write(_NEXT_MANIFEST, [manifest])
        with self._writing():
            # The kernel's own file times are too coarse to tell two quick commits apart.
            os.utime(pending, ns=(time.time_ns(),) * 2)
            sync_folder(self._root)
            pending.replace(self._manifest)
            known_to_all = time.perf_counter() + STAMP_SECONDS
            sync_folder(self._root)
        while (wait := known_to_all - time.perf_counter()) > 0:
            time.sleep(wait)

    def manifest(self) -> bytes:
        return self._own_file(MANIFEST).read_bytes()

    def stamp(self) -> Hashable:
        (asked, stamp), now = self._stamp, time.perf_counter()
        if not asked <= now < asked + STAMP_SECONDS:
            self._stamp = now, (stamp := self._ask_stamp())
        return stamp

    @contextmanager
    def lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self._root / _LOCK, timeout=LOCK_SECONDS)
        with _once(os.path.realpath(self._root)):
            with self._writing():
                try:
                    lock.acquire()
                except Timeout:
                    raise _busy(self._root) from None
            try:
                yield
            finally:
                lock.release()

    def _ask_stamp(self) -> Hashable:
        try:
            status = os.stat(self._manifest)  # noqa: PTH116  (every call counts)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _own_file(self, name: str) -> Path:
        path = self._root / name
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise DamagedError(str(path), "it is not a plain file")
        return path

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot write to {self._root}: {error.strerror or error}") from error


class MemoryFolder:
    def __init__(self) -> None:
        self.path: Path | None = None
        self._files: dict[str, bytearray] = {}
        self._manifest = b""
        self._lock = threading.Lock()

    def write(self, name: str, pieces: Pieces) -> None:
        self._files[name] = bytearray().join(pieces)

    def read(self, name: str) -> mmap.mmap | bytearray:
        if (content := self._files.get(name)) is None:
            raise FileNotFoundError(name)
        return content

    def remove(self, name: str) -> None:
        del self._files[name]

    def names(self) -> list[str]:
        return list(self._files)

    def publish(self, manifest: bytes) -> None:
        self._manifest = manifest

    def manifest(self) -> bytes:
        return self._manifest

    def stamp(self) -> Hashable:
        return self._manifest

    @contextmanager
    def lock(self) -> Iterator[None]:
        with _once(self):
            if not self._lock.acquire(timeout=LOCK_SECONDS):
                raise _busy("the collection")
            try:
                yield
            finally:
                self._lock.release()


@contextmanager
def _once(folder: Hashable) -> Iterator[None]:
    """A thread that asks for a lock that it holds would wait for itself."""
    if (writer := (folder, threading.get_ident())) in _WRITERS:
        raise StoreError("a collection cannot be changed from within a change to it, such as add")
    _WRITERS.add(writer)
    try:
        yield
    finally:
        _WRITERS.remove(writer)


def _busy(what: object) -> StoreError:
    return StoreError(f"another writer has held {what} for {LOCK_SECONDS:g} s; try again later")


def map_file(path: Path) -> mmap.mmap | bytearray:
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size == 0:
            return bytearray()  # which cannot be mapped
        # A private mapping gives writable arrays, so kernels need one version, not two.
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def replace_file(path: Path, pieces: Pieces) -> None:
    """Write a file, durably. Until it is whole, one that was there stays."""
    path = path.resolve()
    folder, pending = DiskFolder(path.parent), f".{os.urandom(8).hex()}.partial"
    try:
        folder.write(pending, pieces)
        (path.parent / pending).replace(path)
        sync_folder(path.parent)
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        folder.remove(pending)


def sync_files(folder: Path) -> None:
    """Make durable all that a library has written under a folder."""
    for path in (folder, *folder.rglob("*")):
        if path.is_dir():
            sync_folder(path)
        else:
            with path.open("rb+") as file:
                _sync(file.fileno())


def sync_folder(path: Path) -> None:
    """Make a folder's list of names durable. Windows has no way to, and no need."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        # On macOS fsync stops at the drive's cache. Not every file system there can do more.
        fcntl.fcntl(descriptor, getattr(fcntl, "F_FULLFSYNC"))  # noqa: B009
