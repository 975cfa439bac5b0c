"""Why a document scores as it does."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vicinal.collection.documents import Passage
from vicinal.collection.ranking import Ranker
from vicinal.collection.scoring import Manner
from vicinal.kernels.compiler import plain
from vicinal.kernels.weights import bm25_idf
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
    similarity: float | None = None  # the passage's cosine with the query, where that counts
    similarity_score: float = 0  # what it adds to the terms' scores

    def __str__(self) -> str:
        lines = [f"{self.id}: {self.score:.4f} (length {self.length}, mean {self.mean_length:.1f})"]
        lines += [
            f"  {t.score:.4f}  {t.term}: tf {t.tf}, df {t.df}, idf {t.idf:.3f}" for t in self.terms
        ]
        if self.similarity is not None:
            lines.append(f"  {self.similarity_score:.4f}  meaning: cosine {self.similarity:.3f}")
        if not self.is_admitted:
            lines.append("  no hit: it lacks something required or has something excluded")
        return "\n".join(lines)


def explain(ranker: Ranker, query: str, manner: Manner, number: int) -> Explanation:
    searcher, document = ranker.searcher, ranker.snapshot.document(number)
    passages, shelf = ranker.passages.of(number), searcher.reader.shelf
    (question,) = ranker.scorer.ask_all([query], None, None, manner)
    listed = np.array(passages)
    shares = searcher.term_scores(question.plan, listed) if question.keyword_share else []
    totals = ranker.scorer.scores(question, listed)
    best, (allowed, given) = int(totals.argmax()), ranker.scorer.scope_of(question)
    is_admitted = (not len(allowed) or allowed[number]) and (not len(given) or passages[0] in given)
    score = float(totals[best]) if np.isfinite(totals[best]) else 0.0
    terms = tuple(
        TermShare(
            f"{term[1:]}*" if term.startswith(PREFIX) else term.removeprefix(STOP),
            question.keyword_share * float(scores[best]),
            searcher.count(term, passages[best]),
            df,
            float(plain(bm25_idf)(df, shelf.live)),
        )
        for term, df, scores in shares
    )
    explanation = Explanation(
        document.id,
        score if is_admitted else 0.0,
        terms,
        document.passages[best],
        ranker.searcher.reader.length(int(passages[best])),
        shelf.tokens / shelf.live,
        bool(is_admitted),
    )
    if question.vector is None:
        return explanation
    cosine = float(ranker.scorer.meaning.space.cosines(question.vector, listed)[best])
    cosine = cosine if np.isfinite(cosine) else 0.0
    rest = score - sum(term.score for term in terms)
    return replace(explanation, similarity=cosine, similarity_score=rest)
