"""One pass of stochastic gradient descent on a softmax model's cross-entropy."""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import DOUBLES, add_product, load_few, store_lanes, zero_few
from vicinal.kernels.machine import prefetch, signed, single, unsigned
from vicinal.kernels.rows import Rows
from vicinal.kernels.types import F32, I64

BLOCK = DOUBLES  # classes, whose weights for one feature fill a cache line

_NEGLIGIBLE = 1e-3  # of a block's errors, which then need not be written
_MULTIPLIER = 6364136223846793005  # Knuth's, for a linear congruential generator


class Task(NamedTuple):
    rows: Rows
    classes: I64  # of each row
    steps: F32  # for each row


class Model(NamedTuple):
    weights: F32  # feature after feature, each with whole blocks of classes
    bias: F32  # for each class


class Manner(NamedTuple):
    kept: float  # the chance that a feature is not dropped from a row
    margin: float  # by which the right class must win
    bias_rate: float
    seed: int


class Spare(NamedTuple):
    """For one row."""

    places: I64  # where the weights of each kept feature start
    values: F32
    errors: F32  # whole blocks of classes


@kernel
def descend(task: Task, order: I64, model: Model, manner: Manner, spare: Spare) -> None:
    rows, errors, state = task.rows, spare.errors, manner.seed
    limit, scale = signed(manner.kept * (1 << 24)), single(1 / manner.kept)
    for row in order:
        count = signed(0)
        for i in range(rows.starts[row], rows.starts[row + 1]):
            state = state * _MULTIPLIER + 1
            spare.places[unsigned(count)] = signed(rows.columns[unsigned(i)]) * len(errors)
            spare.values[unsigned(count)] = rows.values[unsigned(i)] * scale
            count += (state >> 40 & 0xFFFFFF) < limit
        _score(model.weights, spare, count)
        _to_errors(errors, model.bias, task.classes[row], manner.margin)
        for label in range(len(model.bias)):
            model.bias[label] -= task.steps[row] * single(manner.bias_rate) * errors[label]
        _update(model.weights, spare, count, task.steps[row])


@helper
def _score(weights: F32, spare: Spare, count: int) -> None:
    for block in range(0, len(spare.errors), BLOCK):
        total = zero_few(weights)
        for i in range(count):
            at = spare.places[unsigned(i)] + block
            prefetch(weights, at + BLOCK)
            total = add_product(total, spare.values[unsigned(i)], load_few(weights, at))
        store_lanes(spare.errors, block, total)


@helper
def _to_errors(scores: F32, bias: F32, right: int, margin: float) -> None:
    """Scores become probabilities, less one for the right class."""
    scores[right] -= single(margin)
    largest, total = single(-np.inf), single(0)
    for label in range(len(bias)):
        scores[label] += bias[label]
        largest = max(largest, scores[label])
    for label in range(len(bias)):
        scores[label] = np.exp(max(scores[label] - largest, single(-40)))
        total += scores[label]
    for label in range(len(bias)):
        scores[label] /= total
    scores[right] -= single(1)


@helper
def _update(weights: F32, spare: Spare, count: int, step: float) -> None:
    for block in range(0, len(spare.errors), BLOCK):
        size = single(0)
        for label in range(block, block + BLOCK):
            size += abs(spare.errors[unsigned(label)])
        errors = load_few(spare.errors, block)
        for i in range(count if size > _NEGLIGIBLE else 0):
            at, factor = spare.places[unsigned(i)] + block, -step * spare.values[unsigned(i)]
            store_lanes(weights, at, add_product(load_few(weights, at), factor, errors))


@kernel
def blend(mean: F32, latest: F32, share: float) -> None:
    """Move a matrix towards the first columns of another."""
    for row in range(len(mean)):
        old, new = mean[row], latest[row]
        for i in range(len(old)):
            old[i] += single(share) * (new[i] - old[i])
