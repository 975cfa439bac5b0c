"""The `metric` setting."""

import re
from collections.abc import Callable
from typing import Any

from vicinal.distances.contract import Distance
from vicinal.distances.others import FUNCTION, Function, Levenshtein
from vicinal.distances.sets import Jaccard
from vicinal.distances.vectors import LP_NAMES, Lp, QuadraticForm
from vicinal.errors import InputError, MismatchError, describe

Metric = str | Distance | Callable[[Any, Any], float]

_OTHERS: dict[str, type[Distance]] = {"levenshtein": Levenshtein, "jaccard": Jaccard}
NAMES = (*LP_NAMES, *_OTHERS)


def as_distance(metric: Any) -> Distance:
    if isinstance(metric, Distance):
        return metric
    if callable(metric):
        return Function(metric)
    if isinstance(metric, dict) and list(metric) == ["quadratic form"]:
        return QuadraticForm(metric["quadratic form"])
    name = metric.lower() if isinstance(metric, str) else ""
    if name == FUNCTION:
        raise MismatchError(
            "its distance is a function, which is never saved; load it with metric="
        )
    if name in NAMES:
        return Lp(LP_NAMES[name]) if name in LP_NAMES else _OTHERS[name]()
    if re.fullmatch(r"l\d+(\.\d+)?(e\+\d+)?", name):
        return Lp(float(name[1:]))
    allowed = f"{', '.join(NAMES)}, an Lp such as l3, a QuadraticForm or a function"
    raise InputError(f"metric must be {allowed}; not {describe(metric)}")
