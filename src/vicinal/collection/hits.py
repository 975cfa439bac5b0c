"""Results. They hold arrays, and make Python objects and read text only when asked."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, repeat
from typing import Any, overload

import numpy as np

from vicinal.collection.documents import Document, Passage
from vicinal.collection.ranking import Ranked, Ranker
from vicinal.errors import DamagedError
from vicinal.kernels.compiler import plain
from vicinal.kernels.topk import key_row
from vicinal.kernels.types import F32
from vicinal.postings.plans import Plan, plan_query
from vicinal.store.arrays import parsing
from vicinal.store.values import read_value
from vicinal.text.snippets import Snippet, make_excerpts, make_snippet
from vicinal.utf8 import decode, encode


class Hit:
    """A document that matched. It shows the collection as it was when searched."""

    def __init__(self, hits: "Hits", rank: int, id: str, score: float) -> None:
        self._hits, self._rank = hits, rank
        self.id = id
        self.score = score

    @cached_property
    def document(self) -> Document:
        """The whole of it, read on first use."""
        return self._ranker.snapshot.document(self._number)

    @property
    def title(self) -> str:
        """The document's, or an empty string."""
        return self.document.title

    @cached_property
    def text(self) -> str:
        """The document's whole text."""
        return self._ranker.snapshot.text(self._number)

    @property
    def metadata(self) -> dict[str, Any]:
        """The document's other fields."""
        return self.document.metadata

    @property
    def file(self) -> str | None:
        """The file that it was synced from, if any."""
        return self._ranker.snapshot.file_of(self._number)

    @property
    def passage(self) -> Passage:
        """The passage that gave the document its score."""
        first = self._ranker.passages.of(self._number).start
        return self.document.passages[self._best_passage - first]

    @cached_property
    def passages(self) -> list[Passage]:
        """The best passage, and then the others that have words of the query, best first."""
        ranker, passages = self._ranker, self.document.passages
        numbers = ranker.passages.of(self._number)
        totals = ranker.searcher.scores(self._hits._plan, np.array(numbers))
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        best = self._best_passage - numbers.start
        return [passages[best], *(passages[number] for number in order if number != best)]

    @cached_property
    def snippet(self) -> Snippet:
        """The best stretch of the best passage, with the matches in `.highlights`."""
        return self.snippet_of(self.passage)

    def snippet_of(self, passage: Passage) -> Snippet:
        """Likewise, of another of its passages."""
        analyzer = self._ranker.snapshot.analyzer
        return make_snippet(encode(passage.text), self._hits._plan.terms, analyzer)

    @property
    def _ranker(self) -> Ranker:
        return self._hits._ranked.ranker

    @property
    def _best_passage(self) -> int:
        key = self._hits._ranked.keys.item(self._hits._row, self._rank)
        return plain(key_row)(key)

    @property
    def _number(self) -> int:
        return self._ranker.passages.owner(self._best_passage)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self.score) == (other.id, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"


class Hits(Sequence[Hit]):
    """The hits of one query, best first."""

    __slots__ = ("__dict__", "_ranked", "_row")

    def __init__(self, ranked: Ranked, row: int) -> None:
        self._ranked, self._row = ranked, row

    @property
    def ids(self) -> list[str]:
        """The quickest way to the results, with `scores`."""
        row, ends = self._row, self._ranked.ends
        if not ends[2 * row]:
            return []
        joined = self._ranked.ids[ends[2 * row - 1] if row else 0 : ends[2 * row + 1] - 1]
        try:
            return joined.decode("utf-8", "surrogatepass").split("\0")
        except UnicodeDecodeError:
            raise DamagedError("the collection", "one of its ids is not text") from None

    @property
    def scores(self) -> F32:
        """Higher is better."""
        return self._ranked.scores[self._row, : self._ranked.ends[2 * self._row]]

    def to_dicts(self) -> list[dict[str, Any]]:
        """All that a list of results shows, several times as fast as reading it from each `Hit`."""
        return dicts_of([self])[0]

    def __len__(self) -> int:
        return self._ranked.ends[2 * self._row]

    def __iter__(self) -> Iterator[Hit]:
        return map(Hit, repeat(self), range(len(self)), self.ids, self.scores.tolist())

    @overload
    def __getitem__(self, rank: int) -> Hit: ...
    @overload
    def __getitem__(self, rank: slice) -> list[Hit]: ...
    def __getitem__(self, rank: int | slice) -> Hit | list[Hit]:
        return self._made[rank]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hits | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Hits({list(self)!r})"

    @cached_property
    def _made(self) -> list[Hit]:
        return list(self)

    @cached_property
    def _plan(self) -> Plan:
        return self._planned()

    def _planned(self) -> Plan:
        ranked = self._ranked
        return plan_query(ranked.queries[self._row], ranked.syntax, ranked.ranker.snapshot.analyzer)


def dicts_of(results: Sequence[Hits]) -> list[list[dict[str, Any]]]:
    """`to_dicts` of each result of one `search_many`, and quicker."""
    if not results:
        return []
    ranker, ends = results[0]._ranked.ranker, [0]
    keys, ids, scores, askers = [], [], [], []
    for asker, hits in enumerate(results):
        ids += hits.ids
        keys += hits._ranked.keys[hits._row].tolist()[: (size := len(ids) - ends[-1])]
        scores += hits._ranked.scores[hits._row].tolist()[:size]
        askers += [asker] * size
        ends.append(len(ids))
    snapshot, terms = ranker.snapshot, [hits._planned().terms for hits in results]
    files: Iterable[str | None] = repeat(None)
    if snapshot.ledger:
        files = map(snapshot.file_of, map(ranker.passages.owner, map(plain(key_row), keys)))
    named = iter(ids), iter(scores), iter(files)
    rows: list[dict[str, Any]] = []
    with parsing("the collection"):
        for texts, *stored in ranker.lister.shown(np.array(keys, np.int64)):
            some = askers[len(rows) : len(rows) + texts.size]
            excerpts = make_excerpts(texts, some, terms, snapshot.analyzer)
            rows += [
                {
                    "id": id_,
                    "score": score,
                    "title": decode(title) if title else "",
                    "metadata": read_value(metadata) if metadata else {},
                    "file": file,
                    "heading": place[0],
                    "page": place[1],
                    "line": place[2],
                    "snippet": snippet,
                    "highlights": spans,
                }
                for snippet, spans, title, metadata, place, id_, score, file in zip(
                    *excerpts, *stored, *named, strict=False
                )
            ]
    return [rows[start:end] for start, end in pairwise(ends)]
