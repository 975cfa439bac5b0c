"""Suggestions: for a word that no document has, the commonest of those spelled most like it."""

import re

from rapidfuzz import process
from rapidfuzz.distance import OSA

from vicinal.collection.ranking import Ranker
from vicinal.postings.collecting import EVERYTHING
from vicinal.postings.plans import Plan
from vicinal.text.folding import fold

_SHORT = 5  # up to here, one slip is allowed, and beyond it two
_MOST_WORDS = 8  # of a query, that are looked into
_MOST_CANDIDATES = 50  # from a segment
_LONGEST_WORD = 40
_LAST_WORD = re.compile(r"(?<!\w)[^\W\u0e00-\u1dff\u2e80-\uffff]{2,40}\Z")
_WORD = re.compile(r"(?<![\w.])[^\W\d_\u0e00-\u1dff\u2e80-\uffff]{3,40}(?![\w*])")


def suggest(ranker: Ranker, query: str) -> str | None:
    words = list(dict.fromkeys(_WORD.findall(query)))
    unknown = [w for w, count in zip(words, _counts(ranker, words), strict=True) if not count]
    better = {word: found for word in unknown[:_MOST_WORDS] if (found := _correction(ranker, word))}
    return _WORD.sub(lambda found: better.get(found[0], found[0]), query) if better else None


def complete(ranker: Ranker, query: str) -> str:
    """A query that is being typed, with a star after a last word that is only the start of some."""
    last = _LAST_WORD.search(query[-_LONGEST_WORD - 1 :])
    if not last or _counts(ranker, [last[0]])[0]:
        return query
    return query + "*" * bool(ranker.searcher.occurrences.terms_starting(fold(last[0])))


def _counts(ranker: Ranker, words: list[str]) -> list[int]:
    """How many passages have each word in any form. A stop word counts as known, but as rare."""
    terms = list(map(ranker.snapshot.analyzer, words))
    counts = iter(ranker.searcher.frequencies([found[0] for found in terms if found]).tolist())
    return [next(counts) if found else 1 for found in terms]


def _correction(ranker: Ranker, word: str) -> str | None:
    folded, slips = fold(word), dict[str, int]()
    most = 1 if len(folded) <= _SHORT else 2
    for part in ranker.snapshot.parts:
        near = part.segment.spellings.near(folded, most)
        found = process.extract(
            folded, near, scorer=OSA.distance, score_cutoff=most, limit=_MOST_CANDIDATES
        )
        slips |= {other: distance for other, distance, _ in found if other.isalpha()}
    ranks = [
        (slips[w], -count, w)
        for w, count in zip(slips, _counts(ranker, list(slips)), strict=True)
        if count
    ]
    return _as_written(ranker, min(ranks)[-1]) if ranks else None


def _as_written(ranker: Ranker, word: str) -> str:
    """With the diacritics that a passage gives it, as stored words have none."""
    plan = Plan(dict.fromkeys(ranker.snapshot.analyzer(word), 1), [], [])
    for passage in ranker.scorer.hits(plan, 3, EVERYTHING)[0].tolist():
        for written in _WORD.findall(" ".join(ranker.scorer.titled(passage)).lower()):
            if len(written) == len(word) and fold(written) == word:
                return str(written)
    return word
