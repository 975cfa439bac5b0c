"""Generated objects under each distance, with a plain oracle for it. They are full of ties."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from scipy import sparse

from vicinal.distances import QuadraticForm
from vicinal.mapping import (
    LSI,
    CoordinateSelection,
    FastMap,
    MetricMap,
    PivotTable,
    RandomProjection,
    SparseMap,
)

ROOT = np.array([[2.0, 1, 0], [0, 1, -1]])


def around_a_clock(one, other):
    return min((one - other) % 12, (other - one) % 12) / 7


class Space(NamedTuple):
    metric: object
    oracle: object
    items: st.SearchStrategy
    pack: object = list


def _vectors(metric, p, scale=1.0, shift=0.0, pack=np.array):
    items = st.tuples(*[st.integers(-3, 3).map(lambda n: np.float32(n * scale + shift))] * 3)
    return Space(
        metric, lambda a, b: np.linalg.norm(np.subtract(a, b, dtype=float), p), items, pack
    )


SPACES = [
    _vectors("euclidean", 2),
    _vectors("euclidean", 2, 0.1, 1000.0),  # where rounding is as large as the gaps between ties
    _vectors("euclidean", 2, 1e-12),
    _vectors("euclidean", 2, pack=lambda rows: sparse.csr_array(np.array(rows))),
    _vectors("manhattan", 1, 0.1),
    _vectors("chebyshev", np.inf, 1e9),
    _vectors("l3", 3),
    _vectors(QuadraticForm(ROOT.T @ ROOT + np.eye(3)), 2)._replace(
        oracle=lambda a, b: np.linalg.norm(
            [*ROOT @ np.subtract(a, b), *np.subtract(a, b, dtype=float)]
        )
    ),
    Space("levenshtein", Levenshtein.distance, st.text("abё", max_size=6)),
    Space("jaccard", lambda a, b: len(a ^ b) / (len(a | b) or 1), st.frozensets(st.integers(0, 5))),
    Space(around_a_clock, around_a_clock, st.integers(0, 11)),
]


def mappings_for(metric, k):
    found = [
        *(kind(k, metric) for kind in (PivotTable, FastMap, MetricMap, SparseMap)),
        *(SparseMap(k, metric, contractive=True, p=p, sample_size=12) for p in (None, 1, 2, 3)),
    ]
    if metric in ("euclidean", "manhattan", "chebyshev", "l3"):
        found += [LSI(k), CoordinateSelection(min(k, 3)), RandomProjection(k)]
    return found


@st.composite
def cases(draw, are_contractive=True):
    """A space, some objects, some others, and a mapping."""
    space = draw(st.sampled_from(SPACES))
    objects, others = (draw(st.lists(space.items, min_size=1, max_size=most)) for most in (40, 4))
    mappings = mappings_for(space.metric, draw(st.integers(1, 4)))
    mappings = [each for each in mappings if each.is_contractive(space.metric) == are_contractive]
    return space, objects * draw(st.integers(1, 3)), others, draw(st.sampled_from(mappings))
