"""Keyword search as its definition reads: no index, no pruning, no segments."""

import math
from collections import Counter

import pytest

from vicinal.text.folding import fold


class Model:
    """Holds documents with an `id`, `passages` or `text`, and perhaps a `title`."""

    def __init__(self, analyzer, documents=()):
        self.analyzer, self.documents = analyzer, {}
        self.add(documents)

    def add(self, documents):
        for document in documents:
            self.documents.pop(document["id"], None)
            self.documents[document["id"]] = document
        self._count()

    def delete(self, ids):
        for id_ in ids:
            self.documents.pop(id_, None)
        self._count()

    def scores(self, terms):
        """The score of each document that has any of the terms, in the order of insertion."""
        totals = Counter()
        for term in terms:
            totals.update(self._term_scores(term))
        best = dict.fromkeys(self.documents, 0)
        for passage, total in totals.items():
            best[self._owners[passage]] = max(best[self._owners[passage]], total)
        return {id_: score for id_, score in best.items() if score}

    def terms(self, text, with_stop_words=False):
        every = [(token.term, token.is_stop) for token in self.analyzer.tokens(text)]
        return every if with_stop_words else [term for term in every if not term[1]] or every

    def has_phrase(self, id_, phrase):
        wanted = self._placed(phrase)
        return any(
            all((term, at + shift) in found for term, at in wanted)
            for text in [self.documents[id_].get("title", ""), *_passages(self.documents[id_])]
            for found in [self._placed(text)]
            for _, shift in found
        )

    def _placed(self, text):
        return {((t.term, t.is_stop), t.position) for t in self.analyzer.tokens(text)}

    def _count(self):
        self._owners, self._lengths, self._counts = [], [], {}
        for id_, document in self.documents.items():
            for passage in _passages(document):
                number, length = len(self._owners), 0
                for text in (document.get("title", ""), passage):
                    for term, start, end, _, is_stop in self.analyzer.tokens(text):
                        self._counts.setdefault((term, is_stop), Counter())[number] += 1
                        self._counts.setdefault(fold(text[start:end]), Counter())[number] += 1
                        length += not is_stop
                self._owners.append(id_)
                self._lengths.append(length)

    def _term_scores(self, term):
        """A term is a (stem, is_stop) pair, or a string for all words with that prefix."""
        counts = self._counts.get(term, {})
        if isinstance(term, str):
            words = [w for w in self._counts if isinstance(w, str) and w.startswith(term)]
            counts = sum((self._counts[word] for word in words), Counter())
        total = len(self._lengths)
        mean = sum(self._lengths) / max(total, 1) or 1
        idf = math.log(1 + (total - len(counts) + 0.5) / (len(counts) + 0.5))
        return {
            passage: idf * tf * 2.5 / (tf + 1.5 * (0.25 + 0.75 * self._lengths[passage] / mean))
            for passage, tf in counts.items()
        }


def _passages(document):
    return document.get("passages") or [document["text"]]


def assert_top(hits, expected, k):
    """`hits` are the best `k` of the `expected` scores, and equal scores keep their order."""
    assert list(hits.scores) == pytest.approx(sorted(expected.values())[::-1][:k], rel=1e-5)
    assert list(hits.scores) == pytest.approx([expected[id_] for id_ in hits.ids], rel=1e-5)
    order = {id_: rank for rank, id_ in enumerate(expected)}
    ranked = [(-hit.score, order[hit.id]) for hit in hits]
    assert ranked == sorted(set(ranked))
