"""A flat map of a collection: its vectors along the two axes on which they vary most."""

from typing import NamedTuple

import numpy as np

from vicinal.collection.scoring import Scorer
from vicinal.collection.snapshot import Snapshot
from vicinal.kernels.types import I64

SAMPLE = 1500  # documents

_LONGEST_LABEL = 80


class Point(NamedTuple):
    id: str
    label: str  # the title, or else the start of the text
    x: float
    y: float


class Atlas:
    def __init__(self, snapshot: Snapshot, scorer: Scorer) -> None:
        self._snapshot, self._scorer = snapshot, scorer
        numbers = snapshot.live_numbers()
        numbers = numbers[:: -(-len(numbers) // SAMPLE) or 1]
        vectors = scorer.vectors_of(numbers)
        vectors = vectors[vectors.any(axis=1)].astype(float)
        self._mean = vectors.sum(axis=0) / (len(vectors) or 1)
        self._axes = np.zeros((2, vectors.shape[1]))
        if len(vectors):
            axes = np.linalg.svd(vectors - self._mean, full_matrices=False)[2][:2]
            # Signs are fixed, so that a small change does not turn the map over.
            self._axes[: len(axes)] = axes * np.sign(axes.sum(axis=1, keepdims=True) + 1e-9)
        #: Some documents, evenly spread.
        self.sample = self.place(numbers)

    def place(self, ascending: I64) -> list[Point]:
        """Those of some documents that have a vector."""
        vectors, points = self._scorer.vectors_of(ascending), []
        for number, vector in zip(ascending.tolist(), vectors, strict=True):
            if vector.any():
                found, (x, y) = self._snapshot.document(number), self._axes @ (vector - self._mean)
                label = (found.title or found.text)[:_LONGEST_LABEL]
                points.append(Point(found.id, label, round(float(x), 4), round(float(y), 4)))
        return points
