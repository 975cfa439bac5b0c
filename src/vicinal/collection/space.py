"""The vectors of a snapshot, searched through the index of each segment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vicinal.collection.segment import Part
from vicinal.collection.vectors import Stored
from vicinal.kernels.compiler import kernel
from vicinal.kernels.distances import inner_product
from vicinal.kernels.lanes import fetch_all
from vicinal.kernels.strings import ranges
from vicinal.kernels.types import F32, F64, I64, Mask

_AHEAD = 4  # passages


class _Region(NamedTuple):
    stored: Stored
    first: int  # its passages
    last: int
    owners: I64 | None  # the passage of each vector, unless each passage has one


class Space:
    """Passages are numbered through the segments in order."""

    def __init__(self, parts: Sequence[Part], dimensions: int) -> None:
        self.dimensions, self._regions, first = dimensions, list[_Region](), 0
        #: Which passages are live, and have a vector that is not zero.
        self._is_usable = np.concatenate([np.empty(0, np.bool_), *map(Part.live_passages, parts)])
        for part in parts:
            last = first + (size := len(part.segment.index.lengths))
            has_meaning = np.zeros(size, np.bool_)
            if part.vectors:
                stored = part.vectors.read(size, dimensions)
                counts = np.diff(stored.firsts)
                owners = np.arange(size).repeat(counts)
                has_meaning = counts > np.bincount(owners[stored.blank], minlength=size)
                self._regions.append(
                    _Region(stored, first, last, None if (counts == 1).all() else owners)
                )
            self._is_usable[first:last] &= has_meaning
            first = last
        self.is_empty = not self._is_usable.any()
        #: Whether some live passage has no meaning.
        self.has_gaps = self._is_usable.sum() < sum(map(Part.passage_count, parts))

    def vectors_of(self, passages: I64 | range) -> F32:
        """Of a passage that has several, their mean; of one that has none, zero."""
        listed = np.asarray(passages, np.int64)
        found = np.zeros((len(listed), self.dimensions), np.float32)
        for stored, first, last, _ in self._regions:
            rows = np.flatnonzero((listed >= first) & (listed < last))
            starts = stored.firsts[listed[rows] - first]
            counts = stored.firsts[listed[rows] - first + 1] - starts
            vectors = stored.vectors[ranges(starts, counts), : self.dimensions]
            if (counts == 1).all():
                found[rows] = vectors
            else:
                np.add.at(found, rows.repeat(counts), vectors / counts.repeat(counts)[:, None])
        return found

    def nearest(self, vector: F32, count: int, allowed: Mask | None) -> I64:
        """The passages of up to `count` vectors that have a meaning, nearest first."""
        if self.is_empty or not vector.any():
            return np.empty(0, np.int64)
        mask = self._is_usable if allowed is None else self._is_usable & allowed
        passages, distances = [], []
        for stored, first, last, owners in self._regions:
            rows = mask[first:last] if owners is None else mask[first:last].take(owners)
            found = stored.neighbours.search(vector, count, 1, allowed=rows)
            passages.append(first + (found.ids if owners is None else owners[found.ids]))
            distances.append(found.distances)
        return np.concatenate(passages)[np.concatenate(distances).argsort(stable=True)[:count]]

    def cosines(self, vector: F32, ascending: I64) -> F32:
        """Of a unit vector with the nearest of each passage's: -inf where either has no meaning."""
        out, point = np.empty(len(ascending), np.float32), vector.astype(float)
        for stored, first, last, _ in self._regions:
            start, stop = ascending.searchsorted((first, last)).tolist()
            if start < stop:
                passages = ascending[start:stop] - first
                _best_products(stored.vectors, stored.firsts, passages, point, out[start:stop])
        out[~(self._is_usable[ascending] & vector.any())] = -np.inf
        return out


@kernel
def _best_products(vectors: F32, firsts: I64, passages: I64, point: F64, out: F32) -> None:
    for i in range(len(passages)):
        ahead = firsts[passages[min(i + _AHEAD, len(passages) - 1)]]
        if ahead < len(vectors):
            fetch_all(vectors[ahead])
        best = -np.inf
        for row in range(firsts[passages[i]], firsts[passages[i] + 1]):
            best = max(best, inner_product(vectors[row], point))
        out[i] = best
