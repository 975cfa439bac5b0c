"""The vectors of a snapshot, searched through the index of each segment."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from vicinal.collection.segment import Part
from vicinal.collection.semantics import DIMENSIONS, Model
from vicinal.errors import InputError, describe
from vicinal.kernels.compiler import kernel
from vicinal.kernels.distances import inner_product, unit_rows
from vicinal.kernels.lanes import fetch_all
from vicinal.kernels.strings import bounds_of
from vicinal.kernels.types import F32, F64, I64, Mask

_AHEAD = 4  # vectors


class Space:
    """Passages are numbered through the segments in order."""

    def __init__(self, model: Model | None, parts: Sequence[Part]) -> None:
        self._model = model
        self._stored = [
            p.vectors.read(len(p.segment.index.lengths), DIMENSIONS) for p in parts if p.vectors
        ]
        self._bases = bounds_of([len(stored.vectors) for stored in self._stored]).astype(np.int64)
        self._is_usable = np.concatenate([np.empty(0, np.bool_), *map(Part.live_passages, parts)])
        for base, stored in zip(self._bases, self._stored, strict=False):
            self._is_usable[base + stored.blank] = False

    def vector_of_terms(self, counts: Mapping[str, float]) -> F32:
        return self._model.map_terms(counts) if self._model else np.zeros(DIMENSIONS, np.float32)

    def vectors_of(self, passages: I64 | range) -> F32:
        segments = self._bases.searchsorted(passages, "right") - 1
        rows = [
            self._stored[s].vectors[p - self._bases[s], :DIMENSIONS]
            for s, p in zip(segments, passages, strict=True)
        ]
        return np.array(rows, np.float32).reshape(-1, DIMENSIONS)

    def nearest(self, vector: F32, count: int, allowed: Mask | None) -> I64:
        """Up to `count` passages that have a meaning, nearest first."""
        if not self._stored or not vector.any():
            return np.empty(0, np.int64)
        mask = self._is_usable if allowed is None else self._is_usable & allowed
        spans = zip(self._stored, pairwise(self._bases.tolist()), strict=True)
        passages, distances = [], []
        for stored, (first, last) in spans:
            found = stored.neighbours.search(vector, count, 1, allowed=mask[first:last])
            passages.append(first + found.ids)
            distances.append(found.distances)
        return np.concatenate(passages)[np.concatenate(distances).argsort(stable=True)[:count]]

    def cosines(self, vector: F32, ascending: I64) -> F32:
        """Of a unit vector with some passages: -inf where either has no meaning."""
        out, point = np.empty(len(ascending), np.float32), vector.astype(float)
        ends = pairwise(ascending.searchsorted(self._bases).tolist())
        for stored, base, (first, last) in zip(self._stored, self._bases, ends, strict=False):
            if first < last:
                _products(stored.vectors, ascending[first:last] - base, point, out[first:last])
        out[~(self._is_usable[ascending] & vector.any())] = -np.inf
        return out


@kernel
def _products(vectors: F32, rows: I64, point: F64, out: F32) -> None:
    for i in range(len(rows)):
        fetch_all(vectors[rows[min(i + _AHEAD, len(rows) - 1)]])
        out[i] = inner_product(vectors[rows[i]], point)


def as_direction(given: object) -> F32:
    """A user's vector, checked and scaled to length one. Zero stays zero."""
    try:
        vector = np.asarray(given, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"a vector must hold numbers that fit a float, not {describe(given)}"
        ) from None
    if vector.shape not in ((DIMENSIONS,), (1, DIMENSIONS)):
        raise InputError(f"a vector must have {DIMENSIONS} values, not the shape {vector.shape}")
    if not np.isfinite(vector).all():
        raise InputError("the vector has NaN or infinity in it")
    scaled = vector / (abs(vector).max() or 1)
    return unit_rows(scaled.astype(np.float32).reshape(1, -1)).reshape(-1)
