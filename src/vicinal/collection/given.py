"""Vectors that users bring: with their documents, or as a query."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from vicinal.collection.digests import BLANK, as_array, digests_of
from vicinal.collection.documents import Record, passage_bytes
from vicinal.collection.encoded import OWN, Encoded
from vicinal.collection.segment import Part
from vicinal.collection.stock import Stock
from vicinal.collection.vectors import Keyed
from vicinal.errors import DocumentError, InputError, describe, iterable
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.types import F32
from vicinal.utf8 import decode


class Given:
    """Pairs documents with their vectors, as they pass."""

    def __init__(self, encoded: Encoded) -> None:
        self.dimensions, self._encoded = encoded.dimensions, encoded
        self._is_trusted = self._is_own = not encoded.model
        self._digests, self._vectors = list[int](), list[F32]()

    def note(self, records: Iterable[Record], vectors: Any) -> Iterator[Record]:
        """A document takes one vector for all its passages, or one for each."""
        missing = object()
        pairs = zip_longest(records, iterable("vectors", vectors), fillvalue=missing)
        for number, (record, given) in enumerate(pairs, 1):
            if not isinstance(record, tuple) or given is missing:
                more = "documents than vectors" if given is missing else "vectors than documents"
                raise InputError(f"there are more {more}")
            digests = list(digests_of(record, self._is_own))
            try:
                rows = directions(given, self.dimensions)
                if len(rows) not in (1, len(digests)):
                    raise InputError(f"it has {len(rows)} vectors for {len(digests)} passages")
                if not self._is_trusted and digests[0] != BLANK:
                    self._check_maker(record, rows[0], len(rows) == len(digests))
            except InputError as error:
                raise DocumentError(number, str(error)) from None
            self.dimensions = rows.shape[1]
            self._digests += digests
            self._vectors += [rows] * (len(digests) // len(rows))
            yield record

    def keyed(self) -> Keyed:
        vectors = np.concatenate([np.empty((0, self.dimensions), np.float32), *self._vectors])
        is_kept = (digests := as_array(self._digests)) != BLANK
        return Keyed.of(digests[is_kept], np.ones(is_kept.sum(), np.int64), vectors[is_kept])

    def _check_maker(self, record: Record, vector: F32, is_by_passage: bool) -> None:
        """A model's vectors go with their texts, so no others may be among them. It tries one."""
        encoder, text = (
            self._encoded.encoder(),
            passage_bytes(record)[0] if is_by_passage else record[2],
        )
        texts = [f"{decode(record[1])} {decode(text)}".strip(), decode(text)]
        cosine = (unit_rows(encoder.encode(texts, "passage")) @ vector).max()
        if cosine < (1 + encoder.baseline) / 2:
            raise InputError(
                f"its vector is not what {encoder.name} makes; for others use semantic {OWN}"
            )
        self._is_trusted = True


def carried(
    dimensions: int, parts: Sequence[Part], old: Iterable[Record], new: Iterable[Record]
) -> Keyed:
    """The vectors of some records, as those of others with the same passages."""
    before, after = (as_array(d for r in each for d in digests_of(r, True)) for each in (old, new))
    (stock := Stock(dimensions)).add_live(parts)
    _, firsts, vectors, _ = stock.gather(before)
    return Keyed.of(after, np.diff(firsts), vectors)


def directions(given: object, dimensions: int, count: int | None = None) -> F32:
    """A vector or some, checked, as rows of length one. Zero stays zero.

    With no `dimensions`, any will do.
    """
    try:
        shape = (rows := np.asarray(given, float)).shape
    except (TypeError, ValueError, OverflowError):
        reason = f"a vector must hold numbers that fit a float, not {describe(given)}"
        raise InputError(reason) from None
    rows = np.atleast_2d(rows)
    if rows.ndim != 2 or not 1 < rows.shape[1] == (dimensions or rows.shape[1]):
        wanted = dimensions or "two or more"
        raise InputError(f"a vector must have {wanted} values, not the shape {shape}")
    if count not in (None, len(rows)):
        raise InputError(f"there must be one vector for each query, not {len(rows)} for {count}")
    if not np.isfinite(rows).all():
        raise InputError("the vector has NaN or infinity in it")
    peaks = abs(rows).max(axis=1, keepdims=True)
    return unit_rows((rows / np.where(peaks, peaks, 1)).astype(np.float32))
