"""Comparing the files that were found with those that a collection has read."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import xxhash

from vicinal.collection.ledger import Seen
from vicinal.errors import SourceError
from vicinal.ingest.parcels import checksum_of
from vicinal.ingest.sources import Found, Source, is_under
from vicinal.readers import Options, manner_of
from vicinal.utf8 import encode

_COARSEST_CLOCK = 2_000_000_000  # nanoseconds between the times that a file system can tell apart


class Changes(NamedTuple):
    moved: dict[str, str]  # new names, by old ones
    vanished: list[str]
    touched: dict[str, Seen]  # the same in all but their names and times
    unread: list[Source]


def compare(
    found: Found, files: Mapping[str, Seen], counts: Mapping[int, int], options: Options
) -> Changes:
    """`counts` are those of the live documents of each file's key."""
    moved = _moves(found, files, options)
    former = {new: old for old, new in moved.items()}
    changes = Changes(moved, _vanished(found, files, moved), {}, [])
    for name, source in found.files.items():
        seen = files.get(former.get(name, name))
        if seen and (seen.size, seen.documents, seen.manner) == (
            source.status.st_size,
            counts[seen.key],
            manner_of(name, options),
        ):
            if name not in former and seen.stamp == stamp_of(source) != 0:
                continue
            if name in former or seen.checksum == _checksum(source):
                changes.touched[name] = seen._replace(
                    stamp=stamp_of(source), root=root_of(source.root)
                )
                continue
        changes.unread.append(source)
    return changes


def stamp_of(source: Source) -> int:
    """A file that changed just now may change again at what seems the same time."""
    status = source.status
    if abs(source.when - status.st_mtime_ns) < _COARSEST_CLOCK:
        return 0
    return (31 * status.st_mtime_ns + status.st_ctime_ns) % (1 << 63) or 1


def root_of(name: str) -> int:
    return xxhash.xxh3_64_intdigest(encode(name)) >> 1


def _checksum(source: Source) -> int | None:
    with suppress(SourceError):  # which reading it will report
        return checksum_of(source.path)
    return None


def _moves(found: Found, files: Mapping[str, Seen], options: Options) -> dict[str, str]:
    """A new file is an old one if that is gone, and had the same content."""
    new = [source for name, source in found.files.items() if name not in files]
    sizes = {source.status.st_size for source in new}
    gone = defaultdict[tuple[int, int], defaultdict[int | None, list[str]]](
        lambda: defaultdict(list)
    )
    for name, seen in reversed(list(files.items())):
        if seen.size in sizes and name not in found.files and found.is_gone(name):
            gone[seen.size, seen.manner][seen.checksum].append(name)
    moved = {}
    for source in new:
        alike = gone.get((source.status.st_size, manner_of(source.name, options)))
        if alike and (names := alike[_checksum(source)]):
            moved[names.pop()] = source.name
    return moved


def _vanished(found: Found, files: Mapping[str, Seen], moved: Mapping[str, str]) -> list[str]:
    """What a folder that was looked through no longer gives.

    A file that is still there, but is now hidden from it, stays if the user named it another way.
    """
    roots = set(map(root_of, found.folders))
    folders = [*found.folders, *_former_folders(found, files, moved)]
    return [
        name
        for name, seen in files.items()
        if name not in found.files
        and name not in moved
        and any(is_under(name, folder) for folder in folders)
        and not found.is_unseen(name)
        and (seen.root in roots or found.is_gone(name))
    ]


def _former_folders(found: Found, files: Mapping[str, Seen], moved: Mapping[str, str]) -> list[str]:
    """Those that are gone, and most of whose files turn up in their places in a named folder."""
    votes = Counter[str]()
    for old, new in moved.items():
        root = found.files[new].root
        inside = f"/{new}" if root == "." else new[len(root) :]
        if inside and old.endswith(inside):
            votes[old.removesuffix(inside)] += 1
    return [
        folder
        for folder, count in votes.items()
        if found.is_gone(folder)
        and 2 * count > max(sum(is_under(name, folder) for name in files), 2)
    ]
