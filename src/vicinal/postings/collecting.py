"""From scored passages to the best k documents."""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import signed, single, unsigned
from vicinal.kernels.topk import NO_KEY, keep_best, key_row, make_key
from vicinal.kernels.types import F32, I64, U32, Mask

#: Marks a passage, and vanishes in the first score added to it.
ALMOST_ZERO = 1e-30


class Scope(NamedTuple):
    """Which passages may be hits. An empty array sets no limit."""

    documents: Mask
    passages: U32  # ascending, then END; quicker than a mask when they are few


EVERYTHING = Scope(np.empty(0, np.bool_), np.empty(0, np.uint32))


class Collector(NamedTuple):
    keys: I64  # with room for `2 * k + 8`
    key_of: U32  # by document: where in `keys` it may be
    owners: U32  # the document of each passage; empty if each document has one passage
    allowed: Mask  # by document; empty if all are
    k: int


def top_keys_of(passages: I64, scores: F32, owners: U32, k: int) -> I64:
    """`k` keys, best first. A score of -inf is no hit."""
    key_of = np.empty(len(owners), np.uint32)
    into = Collector(np.empty(2 * k + 8, np.int64), key_of, owners, EVERYTHING.documents, k)
    count = _collect_all(into, passages.astype(np.uint32), scores)
    into.keys[count:] = NO_KEY
    return np.sort(into.keys)[:k]


@kernel
def _collect_all(into: Collector, passages: U32, scores: F32) -> int:
    count, _ = collect(into, signed(0), make_key(single(-np.inf), signed(0)), passages, scores)
    return count


@helper
def collect(into: Collector, count: int, worst: int, passages: U32, scores: F32) -> tuple[int, int]:
    """Add passages to `count` keys. Returns the new count, and the new `worst`.

    Only keys better than `worst` count. Each document is kept once, as its best passage.
    """
    keys, key_of, owners, allowed, k = into
    for i in range(len(passages)):
        passage = signed(passages[i])
        key = make_key(scores[i], passage)
        if len(owners) or len(allowed):
            document = signed(owners[passage]) if len(owners) else passage
            if key >= worst or (len(allowed) and not allowed[document]):
                continue
            if len(owners):
                at = signed(key_of[document])
                if at < count and owners[key_row(keys[at])] == document:
                    keys[at] = min(keys[at], key)
                    continue
                key_of[document] = count
        keys[unsigned(count)] = key
        count += key < worst
        if count == 2 * k + 8:
            count, worst = k, _cut(into, count)
    if count > k + k // 4:
        count, worst = k, _cut(into, count)
    return count, worst


@helper
def _cut(into: Collector, count: int) -> int:
    worst = keep_best(into.keys, count, into.k)
    for i in range(into.k if len(into.owners) else 0):
        into.key_of[into.owners[key_row(into.keys[i])]] = i
    return worst
