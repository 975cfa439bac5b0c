"""Pseudo-relevance feedback: taking the first hits as examples of what a query is after."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from vicinal.kernels.distances import unit_rows
from vicinal.kernels.types import F32
from vicinal.postings.plans import Plan
from vicinal.postings.searcher import Searcher

#: How many hits serve as examples.
EXAMPLES = 10

# An example counts as this power of its score over the best one's. So where one hit stands out,
# as when someone looks for a known document, the others do not lead the query astray.
_SHARPNESS = 6
_VECTOR_WEIGHT = 2  # of the examples, against the query's 1
_TERMS = 30
_TERMS_SHARE = 0.3  # of the expanded query's weight


def example_weights(scores: F32) -> F32:
    """For a row of scores of each query."""
    scores = np.maximum(scores, 0)
    shares = scores / np.where(scores[:, :1], scores[:, :1], 1)
    return np.asarray(shares**_SHARPNESS, np.float32)


def moved(vectors: F32, examples: F32, weights: F32) -> F32:
    """Each query's vector, moved towards those of its examples (Rocchio, 1971)."""
    centres = unit_rows((weights[:, None] @ examples)[:, 0])
    return unit_rows(vectors + _VECTOR_WEIGHT * centres)


def expanded(plan: Plan, texts: Iterable[str], weights: F32, searcher: Searcher) -> Plan:
    """A query, with the heaviest terms of its examples added."""
    added, total = heaviest_terms(texts, weights, searcher), sum(plan.terms.values())
    terms = Counter(plan.terms)
    terms.update(
        {t: share * total * _TERMS_SHARE / (1 - _TERMS_SHARE) for t, share in added.items()}
    )
    return plan._replace(terms=dict(terms))


def heaviest_terms(texts: Iterable[str], weights: F32, searcher: Searcher) -> dict[str, float]:
    """The terms that say most about some texts, by TF-IDF, with shares that sum to one."""
    totals = dict[str, float]()
    for text, weight in zip(texts, weights.tolist(), strict=True):
        counts = Counter(searcher.analyzer(text))
        values = searcher.idf(list(counts)) * list(counts.values())
        for term, value in zip(counts, values / (np.linalg.norm(values) or 1), strict=True):
            totals[term] = totals.get(term, 0) + weight * float(value)
    heaviest = sorted(filter(totals.get, totals), key=lambda term: -totals[term])[:_TERMS]
    total = sum(totals[term] for term in heaviest)
    return {term: totals[term] / total for term in heaviest}
