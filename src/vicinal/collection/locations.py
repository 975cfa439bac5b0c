"""Telling a collection's folder from any other path, and starting a new one."""

import os
from pathlib import Path

from vicinal.collection.snapshot import Snapshot
from vicinal.errors import InputError, StoreError, describe
from vicinal.store.files import sweep
from vicinal.store.folders import HOUSEKEEPING, MANIFEST, DiskFolder, PathLike, sync_folder


def open_folder(path: PathLike) -> DiskFolder:
    root = _as_path(path)
    if not os.path.exists(root):  # noqa: PTH110  (it never raises)
        raise StoreError(f"{root} does not exist")
    if not os.path.exists(root / MANIFEST):  # noqa: PTH110
        raise StoreError(f"{root} is not a collection: it has no {MANIFEST}")
    return DiskFolder(root)


def create_folder(path: PathLike, empty: Snapshot) -> DiskFolder:
    root = _as_path(path)
    folder = DiskFolder(root)

    def refuse_if_used() -> None:
        if is_collection(root):
            raise StoreError(f"{root} is a collection already; open it instead")
        if MANIFEST in (names := set(folder.names())) or names - HOUSEKEEPING:
            raise StoreError(f"{root} is not a collection, and is not empty")

    try:
        root.mkdir(parents=True, exist_ok=True)
        refuse_if_used()  # before the lock too, which would leave its file among the user's
        with folder.lock():
            refuse_if_used()
            empty.publish(folder)
        sync_folder(root.absolute().parent)
    except FileExistsError:
        raise StoreError(f"{root} is a file, and a collection is a folder") from None
    except OSError as error:
        raise StoreError(f"cannot create {root}: {error.strerror}") from error
    return folder


def discard_if_empty(path: PathLike) -> None:
    """Undo `create_folder`, unless someone has added to the collection since."""
    folder = open_folder(path)
    with folder.lock():
        if not Snapshot.load(folder).parts:
            sweep(folder, [])
            for name in HOUSEKEEPING:
                folder.remove(name)


def is_collection(path: Path) -> bool:
    """Whether a folder is ours, even if damaged. Other programs write a manifest.json too."""
    try:
        if not (path / MANIFEST).exists():
            return False
        with (path / MANIFEST).open("rb") as file:
            return b'"vicinal"' in file.read(16) or any(path.glob("*.segment"))
    except OSError:
        return False


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
        raise InputError(f"a collection needs a path, not {describe(path)}")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (it never raises)
