"""The vectors that a collection has already, found by the digests of their passages."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vicinal.collection.segment import Part
from vicinal.collection.vectors import Keyed, Vectors
from vicinal.kernels.strings import bounds_of, ranges
from vicinal.kernels.types import I64, Mask


class _Source(NamedTuple):
    keyed: Keyed
    file: Vectors | None = None
    is_live: Mask | None = None  # by passage, where the others must not count


class Stock:
    """What is put in first is preferred."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions, self._sources = dimensions, list[_Source]()

    def add(self, made: Iterable[Keyed]) -> None:
        self._sources += map(_Source, made)

    def add_files(self, files: Iterable[Vectors]) -> None:
        self._sources += (_Source(file.keyed, file) for file in files)

    def add_live(self, parts: Iterable[Part]) -> None:
        self._sources += (
            _Source(p.vectors.keyed, p.vectors, p.live_passages()) for p in parts if p.vectors
        )

    def has(self, digests: I64) -> Mask:
        found = np.zeros(len(digests), np.bool_)
        for _, wanted, _ in self._matches(digests):
            found[wanted] = True
        return found

    def gather(self, digests: I64) -> Keyed:
        """A passage that is not in stock gets no vector."""
        matches, counts = list(self._matches(digests)), np.zeros(len(digests), np.int64)
        for (keyed, _, _), wanted, places in matches:
            counts[wanted] = keyed.firsts[places + 1] - keyed.firsts[places]
        firsts = bounds_of(counts).astype(np.int64)
        vectors = np.empty((firsts[-1], self._dimensions), np.float32)
        for (keyed, file, _), wanted, places in matches:
            if file:
                file.verify(self._dimensions)  # never copy damage
            rows = ranges(keyed.firsts[places], counts[wanted])
            vectors[ranges(firsts[wanted], counts[wanted])] = keyed.vectors[
                rows, : self._dimensions
            ]
        return Keyed.of(digests, counts, vectors)

    def _matches(self, digests: I64) -> Iterator[tuple[_Source, I64, I64]]:
        """For each source: which of the digests it serves, and its passages that have them."""
        wanted = digests.argsort()  # as bisecting is quicker in order
        for source in self._sources:
            places = source.keyed.find(digests[wanted])
            is_found = places >= 0
            if source.is_live is not None:
                is_found[is_found] = source.is_live[places[is_found]]
            if is_found.any():
                yield source, wanted[is_found], places[is_found]
                wanted = wanted[~is_found]
