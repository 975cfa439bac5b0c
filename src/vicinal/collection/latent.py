"""The LSI model of a collection: reading it, and mapping terms and segments with it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vicinal.collection.segment import Part, Segment, reader_of
from vicinal.features.weighting import Weighting
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.hashing import StringSet, find_strings
from vicinal.kernels.rows import Rows
from vicinal.kernels.strings import pack
from vicinal.kernels.types import F32
from vicinal.mapping.products import Panel, multiply
from vicinal.mapping.topics import Topic, topics_of
from vicinal.store.files import FileEntry, StoredFile
from vicinal.store.folders import Folder
from vicinal.utf8 import decode, encode

LSI = "lsi"
#: The length of every vector. A small collection leaves the last coordinates zero.
DIMENSIONS = 192


class Model(StoredFile):
    @cached_property
    def _parts(self) -> tuple[StringSet, F32, F32]:
        terms, idf = self.file.string_set("terms"), self.file.array("idf", np.float32)
        columns = self.file.array("columns", np.float32, 2)
        is_sound = terms.strings.size == len(idf) == len(columns) and columns.shape[1] <= DIMENSIONS
        self.file.require(is_sound, "its parts differ in length")
        return terms, idf, columns

    def map_terms(self, counts: Mapping[str, float]) -> F32:
        """The unit vector of a text with these terms; zero if the model knows none."""
        found = find_strings(self._parts[0], pack(list(map(encode, counts))))
        columns, values = found[found >= 0], np.array(list(counts.values()), np.float32)[found >= 0]
        rows = Rows(
            np.array([0, len(columns)]), columns.astype(np.int32), values, len(self._parts[1])
        )
        return self._map(rows, 1).reshape(-1)

    def map_segment(self, segment: Segment, threads: int) -> F32:
        """The unit vector of each passage."""
        return self._map(count_matrix(segment, self._parts[0]), threads)

    def topics(self, parts: Sequence[Part], n_topics: int, n_terms: int) -> list[Topic]:
        terms, _, columns = self._parts

        def word(number: int) -> str:
            term = terms.strings.at(number)
            words = (part.segment.index.word_for(term) for part in parts)
            return decode(next(filter(None, words), term))

        return topics_of(self.file.array("values", np.float64), columns, word, n_topics, n_terms)

    def _map(self, counts: Rows, threads: int) -> F32:
        _, idf, columns = self._parts
        # Only the terms that are used, so that a small add does not read a large model.
        weights, used = weigh(counts, idf).without_empty_columns()
        panel = Panel.of(columns[used], DIMENSIONS)
        return unit_rows(multiply(weights, panel, threads).astype(np.float32, copy=False))


class Latent(NamedTuple):
    """The settings of a collection that learns its vectors. Sizes are in bytes of documents."""

    model: Model | None = None  # None while there are no documents
    fitted: int = 0  # the size that the model was fitted to
    changed: int = 0  # the size added and deleted since

    @property
    def name(self) -> str:
        return LSI

    @property
    def dimensions(self) -> int:
        return DIMENSIONS

    def to_json(self) -> dict[str, Any]:
        return {"kind": LSI, **self._asdict(), "model": self.model and self.model.entry}

    @classmethod
    def from_json(cls, folder: Folder, saved: Mapping[str, Any], known: object) -> "Latent":
        entry = saved["model"] and FileEntry(*saved["model"])
        model = known.model if isinstance(known, Latent) else None
        if not (model and model.entry == entry):
            model = entry and Model(folder, entry)
        return cls(model, int(saved["fitted"]), int(saved["changed"]))


def weigh(counts: Rows, idf: F32) -> Rows:
    return Weighting("log1p", idf, "l2").apply(counts)


def count_matrix(segment: Segment, vocabulary: StringSet) -> Rows:
    """How often each passage has each term of a vocabulary, read from the inverted index."""
    columns = find_strings(vocabulary, segment.terms)
    terms = np.flatnonzero(columns >= 0)
    rows = reader_of([Part(segment)]).count_matrix(terms)
    narrow = columns[terms].astype(np.int32)
    return rows._replace(columns=narrow.take(rows.columns), width=vocabulary.strings.size)
