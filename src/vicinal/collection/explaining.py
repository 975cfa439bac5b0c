"""Why a document scores as it does."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vicinal.collection.documents import Passage
from vicinal.collection.ranking import Ranker
from vicinal.kernels.compiler import plain
from vicinal.kernels.weights import bm25_idf
from vicinal.postings.plans import plan_query
from vicinal.text.analyzer import PREFIX, STOP


class TermShare(NamedTuple):
    term: str
    score: float
    tf: int  # occurrences in the passage
    df: int  # passages that have it
    idf: float


@dataclass(frozen=True)
class Explanation:
    """A document's score, which is that of its best passage, term by term."""

    id: str
    score: float  # zero if the document is no hit
    terms: tuple[TermShare, ...]
    passage: Passage
    length: int
    mean_length: float
    is_admitted: bool  # whether it meets the query's phrases, + and -

    def __str__(self) -> str:
        lines = [f"{self.id}: {self.score:.4f} (length {self.length}, mean {self.mean_length:.1f})"]
        lines += [
            f"  {t.score:.4f}  {t.term}: tf {t.tf}, df {t.df}, idf {t.idf:.3f}" for t in self.terms
        ]
        if not self.is_admitted:
            lines.append("  no hit: it lacks something required or has something excluded")
        return "\n".join(lines)


def explain(ranker: Ranker, query: str, syntax: bool, number: int) -> Explanation:
    searcher, document = ranker.searcher, ranker.snapshot.document(number)
    shelf, plan = searcher.reader.shelf, plan_query(query, syntax, searcher.analyzer)
    passages = ranker.passages.of(number)
    shares = searcher.term_scores(plan, passages)
    totals = sum((share.scores for share in shares), np.zeros(len(passages), np.float32))
    best, is_admitted = int(totals.argmax()), searcher.admits(plan, number)
    terms = tuple(
        TermShare(
            f"{term[1:]}*" if term.startswith(PREFIX) else term.removeprefix(STOP),
            float(scores[best]),
            searcher.count(term, passages[best]),
            df,
            float(plain(bm25_idf)(df, shelf.live)),
        )
        for term, df, scores in shares
    )
    return Explanation(
        document.id,
        float(totals[best]) if is_admitted else 0.0,
        terms,
        document.passages[best],
        int(shelf.lengths[passages[best]]),
        shelf.tokens / shelf.live,
        is_admitted,
    )
