"""Checking labels, and weighing their classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vicinal.errors import InputError, describe, iterable, number
from vicinal.kernels.types import F64, I64

MOST_CLASSES = 10_000


def number_labels(given: Any, texts: int) -> tuple[NDArray[Any], I64]:
    """The classes in order, and the number of each label's."""
    labels = [
        each.item() if isinstance(each, np.generic) else each for each in iterable("labels", given)
    ]
    if len(labels) != texts:
        raise InputError(f"there are {len(labels):,} labels for {texts:,} texts")
    for place, label in enumerate(labels):
        is_whole = isinstance(label, int) or (isinstance(label, float) and label.is_integer())
        if not (label.strip() if isinstance(label, str) else is_whole):
            wanted = "a string or a whole number"
            raise InputError(f"labels[{place}] is missing, or is not {wanted}: {describe(label)}")
    if len({isinstance(label, str) for label in labels}) > 1:
        raise InputError("the labels must be all strings or all numbers")
    if len(classes := sorted(set(labels))) < 2:
        found = f"every label is {classes[0]!r}" if classes else "there are no texts"
        raise InputError(f"a classifier needs two classes or more, and {found}")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"there are {len(classes):,} classes; the limit is {MOST_CLASSES:,}")
    numbers = {label: place for place, label in enumerate(classes)}
    return class_array(classes), np.array([numbers[label] for label in labels], np.int64)


def class_array(classes: list[Any]) -> NDArray[Any]:
    return np.array(classes, object if isinstance(classes[0], str) else None)


def class_weights(setting: Any, classes: NDArray[Any], numbers: I64) -> F64:
    if setting is None:
        return np.ones(len(classes))
    if isinstance(setting, str) and setting == "balanced":
        return np.asarray(len(numbers) / len(classes) / np.bincount(numbers))
    if not isinstance(setting, Mapping):
        raise InputError(
            f'class_weight must be None, "balanced" or a dict, not {describe(setting)}'
        )
    if unknown := setting.keys() - set(classes.tolist()):
        raise InputError(f"class_weight has {min(unknown, key=repr)!r}, which is no text's label")
    return np.array(
        [number(f"the weight of {c!r}", setting.get(c, 1), 1e-6, 1e6) for c in classes.tolist()]
    )
