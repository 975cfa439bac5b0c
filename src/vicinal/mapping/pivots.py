"""`PivotTable`: the distances to a few well-chosen objects."""

import numpy as np

from vicinal.distances import Distance, Lp, Metric, Objects
from vicinal.distances.contract import random_pairs
from vicinal.kernels.types import F64
from vicinal.mapping.metric import MetricMapping, sample_of

_CANDIDATES = 6  # for each pivot
_TRIED = 64  # of them all, for each pivot
_SAMPLE = 512
_PAIRS = 8000
_NEAR = 0.02  # the share of pairs that a typical query's radius holds


class PivotTable(MetricMapping):
    """Coordinate i is the distance to pivot i, and δ is L∞: a bound, by the triangle inequality.

    >>> table = PivotTable(2, "levenshtein").fit(["owl", "bowl", "hedgehog"])
    >>> table.transform(["fowl"]).shape, table.is_contractive()
    ((1, 2), True)

    Pivots are chosen one at a time, each to part the sampled pairs that the others leave close
    (after Bustos, Navarro and Chávez). That takes fewer calls than mapping a large set does.
    """

    contractive_under = "its own metric"

    def mapped_distance(self, metric: Metric | None = None) -> Distance:
        return Lp(np.inf)

    def _contracts(self, distance: Distance) -> bool:
        return True

    def _fit(self, objects: Objects, random: np.random.Generator) -> None:
        candidates = sample_of(objects, _CANDIDATES * self.n_components, random)
        sample = sample_of(objects, min(_SAMPLE, max(len(objects) // 8, 32)), random)
        distances = self._meter.matrix(sample, candidates)
        lefts, rights = random_pairs(len(sample), _PAIRS, random)
        radius = np.quantile(distances[distances > 0], _NEAR) if distances.any() else 1
        least, chosen = np.ones(len(lefts), np.float32), list[int]()
        unused, columns = np.arange(len(candidates)), distances.T.copy()
        while len(chosen) < self.n_components and len(unused):
            tried = random.permutation(unused)[:_TRIED]
            # For each pair: roughly the chance that a query fails to rule it out.
            gaps = abs(columns[tried].take(lefts, 1) - columns[tried].take(rights, 1))
            chances = np.minimum(np.exp((gaps / -radius).astype(np.float32)), least)
            best = chances.sum(axis=1).argmin()
            chosen.append(int(tried[best]))
            least, unused = chances[best], unused[unused != tried[best]]
        self._references = candidates[np.array(chosen)]

    def _map(self, objects: Objects) -> F64:
        """With fewer objects than coordinates, the last are zero."""
        mapped = np.zeros((len(objects), self._n_features_out))
        mapped[:, : len(self._references)] = self._meter.matrix(objects, self._references)
        return mapped

    def _is_sound(self) -> bool:
        return len(self._references) <= self._n_features_out
