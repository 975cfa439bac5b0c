"""Singular vectors as lists of weighted terms."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vicinal.errors import positive
from vicinal.kernels.types import Floats


class Topic(NamedTuple):
    """Terms of one sign occur together, and apart from those of the other."""

    singular_value: float
    terms: list[tuple[str, float]]  # the heaviest first

    def __str__(self) -> str:
        return " ".join(f"{weight:+.2f} {term}" for term, weight in self.terms)


def topics_of(
    values: Floats, vectors: Floats, name: Callable[[int], str], n_topics: int, n_terms: int
) -> list[Topic]:
    topics, size = [], positive("n_terms", n_terms)
    for value, vector in zip(values[: positive("n_topics", n_topics)], vectors.T, strict=False):
        heaviest = np.argsort(-abs(vector), kind="stable")[:size].tolist()
        terms = [(str(name(i)), float(vector[i])) for i in heaviest if abs(vector[i]) > 1e-6]
        topics.append(Topic(float(value), terms))
    return topics
