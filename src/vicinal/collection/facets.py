"""Counting the values of metadata among some documents."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from vicinal.collection.conditions import Condition
from vicinal.collection.ranking import Ranker
from vicinal.collection.scoring import Manner
from vicinal.kernels.topk import NO_KEY, split_keys
from vicinal.kernels.types import Mask
from vicinal.postings.plans import plan_query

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
    parts, bases = ranker.snapshot.parts, ranker.snapshot.bases.tolist()
    matching = _matching(ranker, query, condition, manner)
    masks = [matching[start:stop] for start, stop in pairwise(bases)]
    met = [(part.segment, mask) for part, mask in zip(parts, masks, strict=True) if mask.any()]
    if fields is None:
        fields = list(dict.fromkeys(f for part in parts for f in part.segment.columns.repeating))
        fields = fields[:_MOST_FIELDS]
    found = {}
    for field in fields:
        counts = defaultdict[tuple[str, Any], int](int)  # with its kind, as True is not 1
        for segment, mask in met:
            for key, count in segment.columns[field].counts(mask):
                counts[key] += count
        ranks = [(-count, *key) for key, count in counts.items()]
        found[field] = [(value, -n) for n, _, value in heapq.nsmallest(most, ranks)]
    return Facets(int(np.count_nonzero(matching)), found)


def _matching(ranker: Ranker, query: str, condition: Condition | None, manner: Manner) -> Mask:
    """With no query, all that the filter allows."""
    snapshot, passages, scopes = ranker.snapshot, ranker.passages, ranker.scorer.scopes
    if not query.strip():
        live = np.concatenate([np.empty(0, np.bool_), *(part.live() for part in snapshot.parts)])
        return passages.within(scopes.filtered(condition), live)
    if manner.mode == "keyword":
        plan = plan_query(query, manner.syntax, snapshot.analyzer)
        return ranker.searcher.matches(plan, scopes.constrained(condition, plan))
    keys = ranker.keys_for([query], min(snapshot.size, NEAREST) or 1, condition, manner)[0]
    mask = np.zeros(passages.documents, np.bool_)
    mask[passages.owners_of(split_keys(keys[keys != NO_KEY])[0])] = True
    return mask
