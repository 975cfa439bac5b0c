"""Fitting a linear softmax model: when to stop, and how sure to be.

It is regularised by dropping features at random, by a margin, and by averaging the passes. A
held-out part decides the number of passes and the temperature. Then all the rows are fitted.
"""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from vicinal.classify.descent import BLOCK, Manner, Model, Spare, Task, blend, descend
from vicinal.kernels.lanes import aligned_zeros
from vicinal.kernels.rows import Rows
from vicinal.kernels.types import F32, F64, I64

# Tuned on the later third of 20 newsgroups' training set, and by cross-validation on SIB-200's.
_RATE, _MARGIN, _BIAS_RATE = 1.5, 24.0, 0.02
_KEPT = 0.5  # of a sparse row's features
_LEAST_GAIN = 0.005  # of the held-out loss
_FEWEST_HELD_OUT = 30
_MOST_HELD_OUT = 10_000
_DOUBT = 3  # in rows: a class with few held out is hardly shifted
_FEWEST_PASSES = 6
_USUAL_PASSES, _USUAL_SHARPNESS = 20, 0.2  # where too few rows can be held out


class Linear(NamedTuple):
    weights: F32  # features × classes
    bias: F32

    def scores(self, rows: Any) -> F32:
        return np.asarray(rows @ self.weights + self.bias, np.float32)


class Fitted(NamedTuple):
    linear: Linear
    passes: int
    accuracy: float | None  # on the held-out rows


def fit_softmax(
    rows: Any,
    classes: I64,
    class_weights: F64,
    share: float,
    most: int,
    random: np.random.Generator,
) -> Fitted:
    """Every class from zero up has a row. The rows are changed, to make the descent quick."""
    if sparse.issparse(rows):
        rows.data *= (scales := _evening_scales(rows))[rows.indices]
        fitted = _fit(rows, classes, class_weights[classes], share, most, random)
        fitted.linear.weights[:] *= scales[:, None]
    else:
        rows -= (centre := rows.mean(axis=0))  # which in a model's vectors can be most of each
        fitted = _fit(rows, classes, class_weights[classes], share, most, random)
        fitted.linear.bias[:] -= centre @ fitted.linear.weights
    return fitted


def _evening_scales(rows: Any) -> F64:
    """Where a recipe makes some columns far heavier than TF-IDF would, these tone that down."""
    df = np.bincount(rows.indices, minlength=rows.shape[1]).clip(1)
    means = np.bincount(rows.indices, abs(rows.data), rows.shape[1]) / df
    idf, is_used = np.log(rows.shape[0] / df) + 1, means > 0
    if not is_used.any():
        return np.ones(len(df))
    # By frequency, not by column, as a rare term's own values are too few to go by.
    bands = np.log2(df).astype(int)
    totals = np.bincount(bands, is_used * idf), np.bincount(bands, means).clip(1e-30)
    return np.asarray(np.sqrt(totals[0] / totals[1])[bands])


def _fit(
    rows: Any, classes: I64, importance: F64, share: float, most: int, random: np.random.Generator
) -> Fitted:
    held = _hold_out(classes, share, random)
    trainer = _Trainer(rows, classes, importance)
    passes, sharpness, accuracy = min(most, _USUAL_PASSES), _USUAL_SHARPNESS, None
    shifts = np.zeros(classes.max() + 1, np.float32)
    if len(held):
        others, tested, best = np.setdiff1d(np.arange(len(classes)), held), rows[held], np.inf
        patience = min(2 + 1000 // len(held), 10)  # a small set's loss is noisy
        for number, linear in enumerate(islice(trainer.passes(others, random), most), 1):
            if number < min(_FEWEST_PASSES, most):
                continue
            scores = linear.scores(tested)
            factor, loss = _calibrated(scores, classes[held], importance[held], sharpness)
            if loss < best * (1 - _LEAST_GAIN):
                best, passes, sharpness = loss, number, factor
                best_scores = scores
            elif number >= passes + patience:
                break
        shifts = _shifts(sharpness * best_scores, classes[held], importance[held])
        accuracy = float(
            np.mean((sharpness * best_scores + shifts).argmax(axis=1) == classes[held])
        )
    *_, linear = islice(trainer.passes(np.arange(len(classes)), random), passes)
    weights, bias = (part * np.float32(sharpness) for part in linear)
    return Fitted(Linear(weights, bias + shifts), passes, accuracy)


class _Trainer:
    def __init__(self, rows: Any, classes: I64, importance: F64) -> None:
        matrix = Rows.of(sparse.csr_array(rows, dtype=np.float32))
        squares = matrix.sums(np.square(matrix.values))
        usual = float(np.median(squares[squares > 0])) if squares.any() else 1
        steps = _RATE * importance / importance.mean() / np.maximum(squares, usual)
        self._task, self._classes = (
            Task(matrix, classes, steps.astype(np.float32)),
            classes.max() + 1,
        )
        self._manner = Manner(
            _KEPT if sparse.issparse(rows) else 1.0, _MARGIN, _BIAS_RATE * usual, 0
        )

    def passes(self, rows: I64, random: np.random.Generator) -> Iterator[Linear]:
        """The average so far, in which later passes count more. It is overwritten by the next."""
        matrix, stride = self._task.rows, -(-self._classes // BLOCK) * BLOCK
        bias, errors = np.zeros(self._classes, np.float32), np.zeros(stride, np.float32)
        model = Model(aligned_zeros(matrix.width * stride, np.float32), bias)
        mean = Linear(np.zeros((matrix.width, len(bias)), np.float32), bias.copy())
        longest = int(np.diff(matrix.starts).max()) + 1
        spare = Spare(np.empty(longest, np.int64), np.empty(longest, np.float32), errors)
        for number in count(1):
            manner = self._manner._replace(seed=int(random.integers(1 << 62)))
            descend(self._task, random.permutation(rows), model, manner, spare)
            blend(mean.weights, model.weights.reshape(-1, stride), 2 / (number + 1))
            blend(mean.bias[None], bias[None], 2 / (number + 1))
            yield mean


def _hold_out(classes: I64, share: float, random: np.random.Generator) -> I64:
    """The same share of each class, but never all of one."""
    if not share or len(classes) < 3 * _FEWEST_HELD_OUT:
        return np.empty(0, np.int64)
    wanted = np.clip(share * len(classes), _FEWEST_HELD_OUT, _MOST_HELD_OUT)
    counts = np.bincount(classes)
    # Rounding at random gives small classes their share too.
    sizes = np.minimum(
        np.floor(wanted * counts / len(classes) + random.random(len(counts))), counts - 1
    )
    order = random.permutation(len(classes))
    order = order[classes[order].argsort(stable=True)]
    places = np.arange(len(classes)) - np.repeat(counts.cumsum() - counts, counts)
    held = order[places < np.repeat(sizes, counts)]
    return np.sort(held) if 2 * len(held) >= _FEWEST_HELD_OUT else held[:0]


def _shifts(scores: F32, classes: I64, importance: F64) -> F32:
    """The margin favours large classes. These make each as likely on average as it is common."""
    weights, shifts = importance / importance.mean(), np.zeros(scores.shape[1])
    counts = np.bincount(classes, weights, len(shifts))
    for _ in range(20):
        chances = np.exp(log_softmax(scores + shifts, axis=1))
        shifts += (counts - weights @ chances - _DOUBT * shifts) / (
            weights @ chances + counts + _DOUBT
        )
    return shifts.astype(np.float32)


def _calibrated(scores: F32, classes: I64, importance: F64, factor: float) -> tuple[float, float]:
    """The factor for the scores that gives the least cross-entropy, and that entropy.

    As in Platt's method, the targets fall just short of certainty, so that the factor is finite.
    """
    doubt, shares = 1 / (len(classes) + 2), importance / importance.sum()
    values = scores.astype(float)
    wanted = (1 - doubt) * values[np.arange(len(classes)), classes] + doubt * values.mean(axis=1)
    for _ in range(30):  # Newton's method, on a convex function
        logs = log_softmax(factor * values, axis=1)
        means = ((chances := np.exp(logs)) * values).sum(axis=1)
        curve = shares @ ((chances * values**2).sum(axis=1) - means**2)
        better = np.clip(
            factor - shares @ (means - wanted) / max(curve, 1e-12), factor / 2, factor * 2
        )
        if abs(better - factor) < 0.01 * factor or not 0.005 < better < 5:
            break
        factor = float(better)
    return factor, float(-shares @ logs[np.arange(len(classes)), classes])
