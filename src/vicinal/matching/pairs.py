"""Scoring pairs of texts."""

from collections.abc import Iterable, Sequence

import numpy as np

from vicinal.errors import InputError, ModelError, one_of, string_pairs
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.threads import row_slices
from vicinal.kernels.types import F32
from vicinal.store.folders import PathLike

#: The default where the language of the texts is unknown.
ANY_LANGUAGE = "multilingual"
MEASURES = ("cosine", "euclidean", "layer", "cross-encoder")

_PAIRS_AT_ONCE = 1 << 15


class Matcher:
    """Scores pairs `by` one of `MEASURES`, or else by the best that the model has.

    Higher is always closer, so "euclidean" gives minus the distance.
    """

    def __init__(self, model: PathLike = ANY_LANGUAGE, by: str | None = None) -> None:
        from vicinal.neural import Encoder, Reranker
        from vicinal.neural.fetching import ENCODERS, PAIR_LAYER, locate
        from vicinal.neural.pair_layer import PairLayer
        from vicinal.neural.recipes import is_cross_encoder

        self._model: Encoder | Reranker
        if by is None or one_of("by", by, MEASURES) != "cross-encoder":
            files = locate(model, ENCODERS)
            has_layer = (files.folder / PAIR_LAYER).exists()
            by = by or (
                "cross-encoder" if is_cross_encoder(files) else "layer" if has_layer else "cosine"
            )
            if by == "layer" and not has_layer:
                raise ModelError(
                    files.name, "it has no layer; train one: vicinal train pairs --layer"
                )
        self.by = by
        self._model = Reranker(model) if by == "cross-encoder" else Encoder(model)
        if by == "layer" and isinstance(self._model, Encoder):
            self._layer = PairLayer.load(self._model.files.folder, self._model.dimensions)

    def score(self, pairs: Iterable[Sequence[str]], *, threads: int | None = None) -> F32:
        """A long text counts whole, and a text that is in many pairs is encoded once."""
        from vicinal.neural import Reranker

        if isinstance(self._model, Reranker):
            return self._model.score(pairs, whole=True, threads=threads)
        firsts, seconds = string_pairs("pairs", pairs)
        scores = np.empty(len(firsts), np.float32)
        for rows in row_slices(len(firsts), _PAIRS_AT_ONCE):
            places = {text: i for i, text in enumerate(dict.fromkeys(firsts[rows] + seconds[rows]))}
            vectors = self._model.encode(list(places), whole=True, threads=threads)
            u, v = (vectors[[places[text] for text in side[rows]]] for side in (firsts, seconds))
            scores[rows] = self._compare(u, v)
        return scores

    def _compare(self, u: F32, v: F32) -> F32:
        if self.by == "euclidean":
            return np.asarray(0 - np.linalg.norm(u - v, axis=1))
        u, v = unit_rows(u), unit_rows(v)
        return self._layer.score(u, v) if self.by == "layer" else (u * v).sum(axis=1).clip(-1, 1)


def agreement(scores: Sequence[float] | F32, labels: Sequence[float]) -> tuple[str, float]:
    """How well scores order labelled pairs: ROC AUC for two grades, or else Spearman's rho.

    >>> agreement([0.1, 0.7, 0.4], [0, 1, 0])
    ('ROC AUC', 1.0)
    """
    from scipy.stats import rankdata

    if len(grades := np.unique(labels)) < 2:
        raise InputError("the labels are all alike, so they rank nothing")
    ranks = rankdata(scores)
    if len(grades) == 2:
        size = int((is_match := np.equal(labels, grades[1])).sum())
        wins = ranks[is_match].sum() - size * (size + 1) / 2
        return "ROC AUC", float(wins / size / (len(ranks) - size))
    return "Spearman", float(np.corrcoef(ranks, rankdata(labels))[0, 1] if ranks.std() else 0)
