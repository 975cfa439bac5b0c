"""Counting the values of metadata among some documents."""

import heapq
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from vicinal.collection.columns import Key
from vicinal.collection.conditions import Condition
from vicinal.collection.ranking import Ranker
from vicinal.collection.scoring import Manner
from vicinal.kernels.topk import NO_KEY, split_keys
from vicinal.kernels.types import Mask

#: By meaning every document is a hit, so only these many count.
NEAREST = 200

_MOST_FIELDS = 8  # that are chosen unasked


class Facets(NamedTuple):
    total: int  # of documents
    fields: dict[str, list[tuple[Any, int]]]  # values and their counts, the commonest first


def count_facets(
    ranker: Ranker,
    query: str,
    condition: Condition | None,
    manner: Manner,
    fields: Iterable[str] | None,
    most: int,
) -> Facets:
    parts, bases = ranker.snapshot.parts, ranker.snapshot.bases
    masks = np.split(_matching(ranker, query, condition, manner), bases[1:-1]) if parts else []
    if fields is None:
        fields = list(dict.fromkeys(f for part in parts for f in part.segment.columns.repeating))
        fields = fields[:_MOST_FIELDS]
    found = {}
    for field in fields:
        counts = Counter[Key]()
        for part, mask in zip(parts, masks, strict=True):
            counts.update(part.segment.columns[field].counts(mask) if mask.any() else {})
        commonest = heapq.nsmallest(most, counts, key=lambda key: (-counts[key], key))
        found[field] = [(key.value, counts[key]) for key in commonest]
    return Facets(sum(int(mask.sum()) for mask in masks), found)


def _matching(ranker: Ranker, query: str, condition: Condition | None, manner: Manner) -> Mask:
    """With no query, all that the filter allows."""
    size, passages = ranker.snapshot.size, ranker.passages
    mask = np.zeros(passages.documents, np.bool_)
    if query.strip():
        depth = size if manner.mode == "keyword" else min(size, NEAREST)
        keys = ranker.keys_for([query], depth or 1, condition, manner)[0]
        mask[passages.owners_of(split_keys(keys[keys != NO_KEY])[0])] = True
        return mask
    (scope,) = ranker.scorer.scopes.filtered(condition).records
    live, allowed = ranker.snapshot.live_numbers(), passages.passage_mask(scope)
    if allowed is not None:
        live = np.intersect1d(live, passages.owners_of(np.flatnonzero(allowed)))
    mask[live] = True
    return mask
