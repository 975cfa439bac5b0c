"""A segment's metadata by field and in order of value, made when a filter first asks for it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.hashing import number_strings
from vicinal.kernels.machine import load_word, lowest_bit, unsigned
from vicinal.kernels.strings import Strings, bounds_of
from vicinal.kernels.types import I64, U8, U32, Mask
from vicinal.store.arrays import parsing
from vicinal.store.records import Records
from vicinal.store.values import read_value
from vicinal.text.dates import read_dates
from vicinal.utf8 import decode

_DAY_OR_MONTH = re.compile(r"\d\d?[/-] ?\d")
_MOST_COLUMNS = 32
_NO_FIELDS = ("", "and", "or", "not", "id", "title")  # which a filter would read otherwise
_SAMPLE = 1000  # documents
_LONGEST_VALUE = 80
_FEW_VALUES = 6


class Key(NamedTuple):
    """A value as filters compare it. Values of different kinds are never equal, nor ordered."""

    kind: str
    value: Any


class Range(NamedTuple):
    """Values of one kind. An end of `None` is open."""

    kind: str
    low: Any = None
    high: Any = None
    with_low: bool = True
    with_high: bool = True


def key_of(value: object) -> Key | None:
    """`None` for what filters cannot compare, such as NaN or a dict."""
    if isinstance(value, bool):
        return Key("boolean", value)
    if isinstance(value, str):
        return Key("text", value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else Key("number", float(value))
    if isinstance(value, int | float):
        return Key("number", value) if value == value else None
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return Key("moment", moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    return None


class _Sorted(NamedTuple):
    values: list[Any]
    holders: U32  # of all the values, in their order
    bounds: U32


class Column:
    """One field. A *holder* stands for all the documents that share one stored value."""

    def __init__(self, values: list[Any], holder_of_document: U32) -> None:
        self._holder_of_document, self._holders = holder_of_document, len(values)
        self._has_value = np.array([value is not None for value in values], np.bool_)
        by_kind: dict[str, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        for holder, value in enumerate(values):
            for item in _items(value):
                if key := key_of(item):
                    held = by_kind[key.kind][key.value]
                    if holder not in held[-1:]:
                        held.append(holder)
        self._sorted = {}
        for kind, holders_of in by_kind.items():
            ordered = sorted(holders_of)
            groups = [holders_of[value] for value in ordered]
            holders = np.fromiter(chain.from_iterable(groups), np.uint32)
            self._sorted[kind] = _Sorted(ordered, holders, bounds_of(list(map(len, groups))))

    def present(self) -> Mask:
        return self._has_value[self._holder_of_document]

    def counts(self, documents: Mask) -> Iterator[tuple[tuple[str, Any], int]]:
        """Each kind and value but dates, with how many of these documents have it."""
        by_holder = np.zeros(self._holders, np.int64)
        _count_holders(documents.view(np.uint8), self._holder_of_document, by_holder)
        for kind, (values, holders, bounds) in self._sorted.items():
            if kind != "moment":
                totals = np.add.reduceat(by_holder.take(holders), bounds[:-1])
                (had,) = totals.nonzero()
                keys = [(kind, values[number]) for number in had.tolist()]
                yield from zip(keys, totals[had].tolist(), strict=True)

    def within(self, ranges: tuple[Range, ...]) -> Mask:
        """The documents with a value in any of the ranges."""
        is_within = np.zeros(self._holders, np.bool_)
        for kind, low, high, with_low, with_high in ranges:
            if kind in self._sorted:
                values, holders, bounds = self._sorted[kind]
                first, last = 0, len(values)
                if low is not None:
                    first = (bisect_left if with_low else bisect_right)(values, low)
                if high is not None:
                    last = (bisect_right if with_high else bisect_left)(values, high)
                is_within[holders[bounds[first] : bounds[last]]] = True
        return is_within.take(self._holder_of_document)


class Columns:
    def __init__(self, file: str, ids: Strings, texts: Records, metadata: Records) -> None:
        self._file, self._ids, self._texts, self._metadata = file, ids, texts, metadata
        self._made: dict[str, Column] = {}

    def __getitem__(self, field: str) -> Column:
        if (column := self._made.get(field)) is None:
            if len(self._made) >= _MOST_COLUMNS:
                self._made = {}
            with parsing(self._file):
                column = self._made[field] = self._make(field)
        return column

    @cached_property
    def repeating(self) -> list[str]:
        """The fields whose values are short, and are shared by documents: those fit for facets."""
        holders, records = self._distinct_metadata
        seen = defaultdict[str, list[Key]](list)
        with parsing(self._file):
            for raw in filter(
                None, map(records.at, holders[:: len(holders) // _SAMPLE + 1].tolist())
            ):
                for field, value in read_value(raw).items():
                    if isinstance(field, str) and field not in _NO_FIELDS and field[:1] != "$":
                        seen[field] += filter(None, map(key_of, _items(value)))
        return [field for field, keys in seen.items() if _suits_a_facet(keys)]

    def _make(self, field: str) -> Column:
        if field in ("id", "title"):
            texts = self._ids.to_list() if field == "id" else self._texts.read_all().to_list()[::2]
            return Column(
                [decode(t) or None for t in texts], np.arange(len(texts), dtype=np.uint32)
            )
        holders, records = self._distinct_metadata
        values = [_look_up(read_value(raw), field) if raw else None for raw in records.to_list()]
        return Column(values, holders)

    @cached_property
    def _distinct_metadata(self) -> tuple[U32, Strings]:
        holders, records = number_strings(self._metadata.read_all().spans)
        return holders, records.strings


@kernel
def _count_holders(documents: U8, holder_of_document: U32, counts: I64) -> None:
    """Eight documents at a time, as most are not among them."""
    whole = len(documents) & -8
    for first in range(0, whole, 8):
        some = load_word(documents, first)
        while some:
            counts[holder_of_document[unsigned(first + (lowest_bit(some) >> 3))]] += 1
            some &= some - 1
    for document in range(whole, len(documents)):
        counts[holder_of_document[document]] += documents[document]


def _suits_a_facet(keys: list[Key]) -> bool:
    """A few documents cannot show whether values repeat."""
    if any(kind == "number" and abs(value) > 1 << 53 for kind, value in keys):
        return False  # JSON's readers would not give it back exactly
    is_plain = all(kind != "moment" and len(str(value)) <= _LONGEST_VALUE for kind, value in keys)
    return is_plain and 0 < len(set(keys)) <= max(len(keys) // 2, _FEW_VALUES)


def _look_up(value: Any, path: str) -> Any:
    """The value at a path such as `author.name`. A key may itself have dots in it."""
    if isinstance(value, list | tuple):
        return [found for item in value if (found := _look_up(item, path)) is not None] or None
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    key, _, rest = path.partition(".")
    return _look_up(value.get(key), rest) if rest else None


def _items(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _items(item)
        return
    yield value
    # JSON has no other way to write a date. One with slashes may mean either of two.
    if isinstance(value, str) and (dates := read_dates(value)) and not _DAY_OR_MONTH.match(value):
        yield dates.day_first
