"""`SparseMap`, of Hristescu and Farach-Colton, and Hjaltason and Samet's contractive variant."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from vicinal.distances import Distance, Lp, Metric, Objects
from vicinal.distances.contract import random_pairs
from vicinal.distances.vectors import WeightedLp
from vicinal.errors import positive
from vicinal.kernels.types import F64, I64
from vicinal.mapping.metric import MetricMapping, sample_of

_PAIRS = 4000
_GUESSES = 2  # members of a set that the plain variant measures


class SparseMap(MetricMapping):
    """Coordinate i is the distance to the nearest member of set i, and δ = Lp / k^(1/p).

    Sets of 2, 4, 8 … are drawn from `sample_size` objects, and picked greedily by stress. The plain
    variant measures only the members that earlier coordinates put nearest. With `contractive`, it
    goes on until no other member can be nearer. `p` is then infinity by default, and otherwise 2.
    """

    _LEARNT = (("_members", 2), ("_points", 2))
    _members: F64  # for each set, a 1 for each reference in it
    _points: F64  # the references' own coordinates

    def __init__(
        self,
        n_components: int = 16,
        metric: Metric = "euclidean",
        *,
        contractive: bool = False,
        p: float | None = None,
        sample_size: int = 256,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        super().__init__(n_components, metric, random_state=random_state, threads=threads)
        self.contractive, self.p, self.sample_size = contractive, p, sample_size

    @property
    def contractive_under(self) -> str | None:  # type: ignore[override]
        return "its own metric" if self.contractive else None

    def mapped_distance(self, metric: Metric | None = None) -> Distance:
        check_is_fitted(self)
        if (p := self._power()) == np.inf:
            return Lp(p)
        return WeightedLp(p, np.full(self._n_features_out, 1 / self._n_features_out))

    def _power(self) -> float:
        return Lp((np.inf if self.contractive else 2) if self.p is None else self.p).p

    def _contracts(self, distance: Distance) -> bool:
        return bool(self.contractive)

    def _fit(self, objects: Objects, random: np.random.Generator) -> None:
        sample = sample_of(objects, positive("sample_size", self.sample_size, 2), random)
        distances, scales = self._meter.among(sample), max(len(sample).bit_length() - 1, 1)
        repeats = max(scales, -(-4 * self.n_components // scales))
        sizes = np.repeat(2 << np.arange(scales), repeats)
        sets = np.array([random.permutation(len(sample)) < size for size in sizes])
        points = np.column_stack([distances[:, members].min(axis=1) for members in sets])
        lefts, rights = random_pairs(len(sample), _PAIRS, random)
        gaps, true = abs(points[lefts] - points[rights]), distances[lefts, rights]
        chosen = _by_stress(gaps, true, self.n_components, self._power())
        is_used = sets[chosen].any(axis=0)
        self._members = sets[chosen][:, is_used].astype(float)
        self._references, self._points = sample[np.flatnonzero(is_used)], points[is_used][:, chosen]

    def _map(self, objects: Objects) -> F64:
        """`bounds` has a lower bound on each distance to a reference, or else the distance."""
        mapped = np.empty((len(objects), self._n_features_out))
        bounds = np.zeros((len(objects), len(self._references)))
        is_known = np.zeros(bounds.shape, np.bool_)
        for axis, members in enumerate(map(np.flatnonzero, self._members)):
            known = is_known[:, members]
            best = np.where(known, bounds[:, members], np.inf).min(axis=1)
            untried, rows = np.where(known, np.inf, bounds[:, members]), np.arange(len(objects))
            for _ in members if self.contractive or not axis else range(_GUESSES):
                nearest = untried[rows].argmin(axis=1)
                may_win = untried[rows, nearest] < best[rows]
                if not len(rows := rows[may_win]):
                    break
                tried = members[nearest[may_win]]
                found = self._meter.paired(objects, rows, self._references, tried)
                bounds[rows, tried], is_known[rows, tried] = found, True
                untried[rows, nearest[may_win]], best[rows] = np.inf, np.minimum(best[rows], found)
            mapped[:, axis] = best
            gaps = abs(best[:, None] - self._points[:, axis])
            np.maximum(bounds, gaps, out=bounds, where=~is_known)
        return mapped

    def _is_sound(self) -> bool:
        shape = len(self._references), self._n_features_out
        return self._points.shape == shape == self._members.shape[::-1] and bool(
            self._members.any(axis=1).all()
        )


def _by_stress(gaps: F64, true: F64, count: int, p: float) -> I64:
    """The columns that, one after another, bring δ nearest to d; in their own order."""
    scale = true.max(initial=0) or 1
    powers, true = gaps / scale if p == np.inf else (gaps / scale) ** p, true[:, None] / scale
    total, chosen = np.zeros((len(true), 1)), list[int]()
    for size in range(1, count + 1):
        totals = np.maximum(total, powers) if p == np.inf else total + powers
        mapped = totals if p == np.inf else (totals / size) ** (1 / p)
        stress = np.square(mapped - true).sum(axis=0)
        stress[chosen] = np.inf
        chosen.append(int(stress.argmin()))
        total = totals[:, chosen[-1:]]
    return np.sort(chosen)
