"""The Jaccard distance. A set is kept as a sparse row, with a column for each item's hash."""

from numbers import Integral
from typing import Any

import numpy as np
import xxhash

from vicinal.distances.contract import Distance
from vicinal.distances.objects import Objects
from vicinal.distances.vectors import Lp
from vicinal.errors import InputError, describe, iterable
from vicinal.kernels.matrices import checked, is_sparse
from vicinal.kernels.types import F64, I64
from vicinal.utf8 import encode

_WIDTH = 1 << 62


class Jaccard(Distance):
    """1 − |A ∩ B| / |A ∪ B|, of sets, of a string's words, or of a matrix row's non-zero columns.

    >>> Jaccard()({1, 2, 3}, {2, 3, 4}), Jaccard()("an old owl", "an owl an elk")
    (0.5, 0.5)
    """

    def collect(self, name: str, given: Any, like: Objects | None = None) -> Objects:
        from scipy import sparse

        if is_sparse(given) or (isinstance(given, np.ndarray) and given.dtype.kind in "biuf"):
            marks = sparse.csr_array(checked(name, given) != 0)
            columns, starts = marks.indices, marks.indptr
        else:
            sets = [_columns(f"{name}[{i}]", each) for i, each in enumerate(iterable(name, given))]
            columns = np.array([column for each in sets for column in each], np.int64)
            starts = np.cumsum([0, *map(len, sets)])
        parts = np.ones(len(columns)), columns, starts
        return Objects(sparse.csr_array(parts, (len(starts) - 1, _WIDTH)))

    def is_one(self, given: Any) -> bool:
        is_vector = getattr(given, "ndim", 0) == 1 and given.dtype.kind in "biuf"
        return is_vector or isinstance(given, str | set | frozenset | tuple)

    def collect_any(self, name: str, given: Any, like: Objects | None = None) -> Objects:
        is_array = isinstance(given, np.ndarray)
        return self.collect(name, given) if is_array else super().collect_any(name, given)

    def paired(self, left: Objects, lefts: I64, right: Objects, rights: I64) -> F64:
        unshared = Lp(1).paired(left, lefts, right, rights)
        ours, theirs = left.rows.starts, right.rows.starts
        sizes = ours[lefts + 1] - ours[lefts] + theirs[rights + 1] - theirs[rights]
        return np.asarray(2 * unshared / (sizes + unshared).clip(1))

    def _can_measure(self, objects: Objects) -> bool:
        return is_sparse(objects.items)

    def to_json(self) -> Any:
        return "jaccard"


def _columns(name: str, given: Any) -> list[int]:
    items = given.split() if isinstance(given, str) else iterable(name, given)
    return sorted({_column(name, item) for item in items})


def _column(name: str, item: object) -> int:
    if isinstance(item, Integral) and 0 <= int(item) < _WIDTH:
        return int(item)
    return xxhash.xxh3_64_intdigest(_spelled(name, item)) % _WIDTH


def _spelled(name: str, item: object) -> bytes:
    """The same in every process, which Python's own hash is not."""
    if isinstance(item, str | bytes):
        return b"s" + encode(item) if isinstance(item, str) else b"b" + item
    if isinstance(item, Integral):
        return b"i%d" % int(item)
    if isinstance(item, tuple):
        return b"t" + b"".join(xxhash.xxh3_64_digest(_spelled(name, part)) for part in item)
    raise InputError(f"{name} must hold strings, whole numbers or tuples, not {describe(item)}")
