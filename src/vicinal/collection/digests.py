"""The names that vectors are kept under, so that they outlast their segments.

A model's vector belongs to a text, wherever that moves. A user's belongs to a document too, as
two documents with one text, such as two pictures, may well differ.
"""

from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

import numpy as np
import xxhash

from vicinal.collection.documents import Record, passage_bytes
from vicinal.collection.segment import Segment
from vicinal.kernels.types import I64
from vicinal.store.arrays import parsing

BLANK = 0  # the digest of a passage that a model would have nothing to read in

_KNOWN = WeakKeyDictionary[Segment, dict[bool, I64]]()


def digests_in(segment: Segment, is_own: bool) -> I64:
    """One for each passage."""
    known = _KNOWN.setdefault(segment, {})
    if is_own not in known:
        with parsing(segment.file.name):
            found = as_array(d for record in segment.records() for d in digests_of(record, is_own))
        segment.file.require(len(found) == segment.firsts[-1], "its passages are miscounted")
        known[is_own] = found
    return known[is_own]


def digests_of(record: Record, is_own: bool) -> Iterator[int]:
    id_, title = record[:2]
    seed = xxhash.xxh3_64_intdigest(id_ + b"\0" + title if is_own else title)
    for number, text in enumerate(passage_bytes(record)):
        if is_own:
            yield xxhash.xxh3_64_intdigest(text, seed ^ number)
        else:
            yield xxhash.xxh3_64_intdigest(text, seed) if title.strip() or text.strip() else BLANK


def as_array(digests: Iterable[int]) -> I64:
    return np.fromiter(digests, np.uint64).view(np.int64)
