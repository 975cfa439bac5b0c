"""Putting predicted labels in documents' metadata."""

from collections.abc import Callable, Iterable
from typing import Any

from vicinal.collection.documents import Record, from_record
from vicinal.errors import InputError, describe
from vicinal.store.values import value_writer

_TAKEN = ("id", "_id", "title", "text", "passages", "and", "or", "not")


class Labeller:
    def __init__(
        self, field: str, predict: Callable[[list[str]], Iterable[Any]], overwrite: bool
    ) -> None:
        if not isinstance(field, str) or not field.strip() or field.lower() in _TAKEN:
            raise InputError(f"a label's field must be a name of metadata, not {describe(field)}")
        self._field, self._predict, self._overwrite = field, predict, overwrite

    def __call__(self, records: list[Record]) -> int:
        """In place. Each keeps its origin, so a sync leaves it until its text or row changes."""
        documents, write = dict(enumerate(map(from_record, records))), value_writer()
        if not self._overwrite:
            documents = {
                i: d for i, d in documents.items() if d.metadata.get(self._field) in (None, "")
            }
        texts = [each.content for each in documents.values()]
        if len(labels := list(self._predict(texts)) if texts else []) != len(texts):
            raise InputError(f"predict gave {len(labels):,} labels for {len(texts):,} texts")
        for (i, document), label in zip(documents.items(), labels, strict=True):
            id_, title, text, _, layout, origin = records[i]
            records[i] = (
                id_,
                title,
                text,
                write(document.metadata | {self._field: label}),
                layout,
                origin,
            )
        return len(documents)
