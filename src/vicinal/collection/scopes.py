"""From filters, phrases, `+` and `-` to the documents that may be hits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vicinal.collection.conditions import Condition, from_dict, select
from vicinal.collection.expressions import from_text
from vicinal.collection.snapshot import Snapshot
from vicinal.postings.collecting import EVERYTHING, Scope
from vicinal.postings.plans import Plan
from vicinal.postings.searcher import Searcher

Where = Mapping[str, Any] | str | None

_MOST = 16  # of each kind, that are remembered


def condition_of(where: Where) -> Condition | None:
    if where is None:
        return None
    return from_text(where) if isinstance(where, str) else from_dict(where)


class Scopes:
    def __init__(self, snapshot: Snapshot, searcher: Searcher) -> None:
        self._segments, self._searcher = [part.segment for part in snapshot.parts], searcher
        self._filtered: dict[Condition, Scope] = {}
        self._constrained: dict[object, Scope] = {}

    def filtered(self, condition: Condition | None) -> Scope:
        if condition is None:
            return EVERYTHING
        if (scope := self._filtered.get(condition)) is None:
            masks = [select(condition, segment.columns, segment.size) for segment in self._segments]
            scope = self._searcher.scope(np.concatenate([EVERYTHING.documents, *masks]))
            _remember(self._filtered, condition, scope)
        return scope

    def constrained(self, condition: Condition | None, plan: Plan) -> Scope:
        """A hybrid search asks twice."""
        if not plan.required and not plan.excluded:
            return self.filtered(condition)
        key = condition, tuple(map(tuple, plan.required)), tuple(map(tuple, plan.excluded))
        if (scope := self._constrained.get(key)) is None:
            scope = self._searcher.constrain(plan, self.filtered(condition))
            _remember(self._constrained, key, scope)
        return scope


def _remember(known: dict[Any, Any], key: object, value: object) -> None:
    if len(known) >= _MOST:
        known.clear()
    known[key] = value
