"""The vectors of a snapshot, searched by comparing every one."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from vicinal.collection.segment import Part
from vicinal.collection.semantics import DIMENSIONS, Model
from vicinal.errors import InputError, describe
from vicinal.kernels.distances import inner_products, unit_rows
from vicinal.kernels.strings import bounds_of
from vicinal.kernels.types import F32, I64

QUERIES_AT_A_TIME = 16  # share one reading of the vectors


class Space:
    """Passages are numbered through the segments in order."""

    def __init__(self, model: Model | None, parts: Sequence[Part]) -> None:
        self._model = model
        stored = [(p.vectors.read(p.segment, DIMENSIONS), p) for p in parts if p.vectors]
        self._vectors = [vectors for (vectors, _), _ in stored]
        self._bases = bounds_of([len(vectors) for vectors in self._vectors]).tolist()
        unusable = [np.empty(0, np.int64)]
        for base, ((_, blank), part) in zip(self._bases, stored, strict=False):
            unusable += [base + blank, base + np.flatnonzero(~part.live_passages())]
        self._unusable = np.concatenate(unusable)

    def vector_of_terms(self, counts: Mapping[str, float]) -> F32:
        return self._model.map_terms(counts) if self._model else np.zeros(DIMENSIONS, np.float32)

    def vectors_of(self, passages: I64 | range) -> F32:
        segments = np.searchsorted(self._bases, passages, "right") - 1
        rows = [
            self._vectors[s][p - self._bases[s]] for s, p in zip(segments, passages, strict=True)
        ]
        return np.array(rows, np.float32).reshape(-1, DIMENSIONS)

    def similarities(self, queries: Sequence[F32]) -> Iterator[F32]:
        """For each unit vector, its cosine with every passage: -inf where either has no meaning."""
        for first in range(0, len(queries), QUERIES_AT_A_TIME):
            block = np.array(queries[first : first + QUERIES_AT_A_TIME], np.float32)
            cosines = np.empty((len(block), self._bases[-1]), np.float32)
            for base, vectors in zip(self._bases, self._vectors, strict=False):
                inner_products(block, vectors, cosines, base)
            cosines[:, self._unusable] = cosines[~block.any(axis=1)] = -np.inf
            yield from cosines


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
