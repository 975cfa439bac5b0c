"""How well predicted labels agree with true ones."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal.errors import InputError
from vicinal.kernels.types import I64


class ClassScore(NamedTuple):
    label: Any
    precision: float
    recall: float
    f1: float
    texts: int


class Confusion(NamedTuple):
    """How predicted labels compare with the true ones."""

    accuracy: float
    macro_f1: float
    classes: list[ClassScore]  # each that is true or predicted
    counts: I64  # a row for each true class, and a column for each predicted one


def confusion(true: Sequence[Any], predicted: Sequence[Any]) -> Confusion:
    """Accuracy, macro-F1, and the counts by class.

    >>> confusion(["a", "a", "b"], ["a", "b", "b"])[:2]
    (0.666..., 0.666...)
    """
    from sklearn import metrics

    if not 0 < len(true) == len(predicted):
        raise InputError(
            f"there are {len(true):,} true labels and {len(predicted):,} predicted ones"
        )
    labels = sorted({*true, *predicted})
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of one class, or many
        counts = metrics.confusion_matrix(true, predicted, labels=labels)
        columns = metrics.precision_recall_fscore_support(
            true, predicted, labels=labels, zero_division=0
        )
    precisions, recalls, f1s = (column.tolist() for column in columns[:3])
    classes = list(map(ClassScore, labels, precisions, recalls, f1s, counts.sum(axis=1).tolist()))
    return Confusion(float(counts.trace() / len(true)), float(np.mean(f1s)), classes, counts)
