"""The answers of the API, as plain values."""

import json
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from vicinal.collection import Collection
from vicinal.collection.encoded import OWN
from vicinal.collection.hits import dicts_of
from vicinal.collection.reranking import DEPTH
from vicinal.collection.scopes import Where
from vicinal.errors import InputError
from vicinal.server import schemas
from vicinal.server.memory import release_small_blocks
from vicinal.server.replies import RefusalError

if TYPE_CHECKING:
    from vicinal.neural import Reranker

Answer = dict[str, Any]

MOST_RERANKED = 5000  # hits of one request


class Service:
    def __init__(
        self,
        collection: Collection,
        name: str,
        reranker: "Reranker | None",
        depth: int | None,
        is_writable: bool,
    ) -> None:
        self.collection, self.reranker = collection, reranker
        self._name, self._depth, self._is_writable = name, depth, is_writable

    def search(self, asked: schemas.Search) -> Answer:
        query = self.collection.complete(asked.q) if asked.complete else asked.q
        hits = self.collection.search(
            query,
            asked.k,
            asked.mode,
            _filter(asked.where),
            syntax=asked.syntax or asked.complete,
            feedback=asked.feedback,
            rerank=self.reranker if asked.rerank else None,
            rerank_depth=self._depth,
        )
        return {"hits": hits.to_dicts(), "query": query}

    def search_many(self, asked: schemas.Batch) -> Answer:
        reranker = self.reranker if asked.rerank else None
        most, k = (
            (MOST_RERANKED, max(asked.k, self._depth or DEPTH))
            if reranker
            else (schemas.MOST_BATCH_HITS, asked.k)
        )
        if len(asked.queries) * k > most:
            raise RefusalError(422, f"queries times k is over {most:,}; ask for fewer at a time")
        if len(str(asked.where)) > schemas.LONGEST_FILTER:
            raise RefusalError(422, f"where is longer than {schemas.LONGEST_FILTER:,} characters")
        results = self.collection.search_many(
            asked.queries,
            asked.k,
            asked.mode,
            _filter(asked.where),
            syntax=asked.syntax,
            feedback=asked.feedback,
            rerank=reranker,
            rerank_depth=self._depth,
        )
        return {"results": [{"hits": hits} for hits in dicts_of(results)]}

    def similar(self, asked: schemas.Similar) -> Answer:
        hits = self.collection.similar(self._known(asked.id), asked.k, _filter(asked.where))
        return {"hits": hits.to_dicts()}

    def document(self, id_: str) -> Answer:
        if (found := self.collection.get(id_)) is None:
            raise _unknown(id_)
        passages = [passage._asdict() for passage in found.passages]
        return vars(found) | {"passages": passages}

    def facets(self, asked: schemas.Count) -> Answer:
        total, fields = self.collection.facets(
            asked.q,
            asked.field or None,
            asked.mode,
            _filter(asked.where),
            syntax=asked.syntax,
            most=asked.most,
        )
        values = {f: [{"value": v, "count": n} for v, n in each] for f, each in fields.items()}
        return {"total": total, "fields": values}

    def explain(self, asked: schemas.Explain) -> Answer:
        found = self.collection.explain(
            asked.q, self._known(asked.id), asked.mode, syntax=asked.syntax, feedback=asked.feedback
        )
        fields = {name: value for name, value in vars(found).items() if name != "passage"}
        return fields | {"terms": [term._asdict() for term in found.terms]}

    def map(self, ids: list[str | int] | None) -> Answer:
        return {"points": [point._asdict() for point in self.collection.map(ids)]}

    def info(self) -> Answer:
        facts = self.collection.info()
        has_modes = facts["semantic"] not in (None, OWN)
        return {
            "name": self._name,
            **{name: facts[name] for name in ("documents", "passages", "pending", "languages")},
            "semantic": facts["semantic"] and _without_path(facts["semantic"]),
            "modes": ["hybrid", "keyword", "semantic"] if has_modes else ["keyword"],
            "reranker": self.reranker and _without_path(self.reranker.name),
            "writable": self._is_writable,
        }

    def add(self, asked: schemas.Additions) -> Answer:
        count = self.collection.add(map(_flattened, asked.documents), split=asked.split)
        return self._changed(count)

    def delete(self, ids: list[str]) -> Answer:
        return self._changed(self.collection.delete(ids))

    def _changed(self, count: int) -> Answer:
        release_small_blocks()
        return {"changed": count, "documents": len(self.collection)}

    def _known(self, id_: str) -> str:
        if id_ not in self.collection:
            raise _unknown(id_)
        return id_


def _flattened(document: str | Answer) -> str | Answer:
    """One may come as the API gives it, with its metadata apart."""
    if isinstance(document, str) or not isinstance(inner := document.get("metadata"), dict):
        return document
    outer = {name: value for name, value in document.items() if name != "metadata"}
    if clashes := inner.keys() & {"id", "_id", "title", "text", "passages", *outer}:
        raise InputError(f"a document's metadata cannot have the field {min(clashes)!r}")
    return outer | inner


def _unknown(id_: str) -> RefusalError:
    return RefusalError(404, f"no document has the id {id_!r:.200}")


def _filter(where: Where) -> Where:
    if not isinstance(where, str):
        return where
    if not where.lstrip().startswith("{"):
        return where if where.strip() else None
    try:
        return dict(json.loads(where))
    except (ValueError, RecursionError):
        raise InputError("where starts as a JSON object, and is none") from None


def _without_path(model: str) -> str:
    return path.name if (path := PurePath(model)).is_absolute() else model
