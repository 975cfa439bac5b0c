"""Cutting excerpts out of scanned texts. Places are in bytes, and widths in characters."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel, routine
from vicinal.kernels.machine import count_ones, load_word, signed, store_word, unsigned, view
from vicinal.kernels.ordered import lower_bound
from vicinal.kernels.strings import Strings
from vicinal.kernels.types import I64, U8
from vicinal.text.corpus import Scanned
from vicinal.text.scanner import HIGH_BITS, small_letters
from vicinal.utf8 import decode

WIDTH = 200
#: A term is known by a *mark*, which is this much of its hash.
MARK_BITS = 48

_LONGEST_WORD = 20  # how far an edge may move to reach a space
_START, _END, _TERM, _FIRST = range(4)  # of a match; the last is its start in characters
_SPACE, _NEWLINE, _HASH, _DOT = b" \n#."
_RULES = sum(1 << byte - 42 for byte in b"-=^*_.")  # a bit for each, and ~ is beyond them
_LOWER_CASE = 0x2020202020202020
_BYTES, _CHARACTERS, _SPANS = range(3)


class Wanted(NamedTuple):
    askers: I64  # the query of each text
    terms: I64  # ascending, as `query << MARK_BITS | mark`
    marks: I64  # by word


class Excerpts(NamedTuple):
    texts: list[str]
    highlights: list[list[list[int]]]


class _Out(NamedTuple):
    text: U8  # each excerpt, and then a newline
    spans: I64  # a row for each highlight
    counts: I64  # of the bytes, of this excerpt's characters, and of the spans


def write_excerpts(texts: Strings, scanned: Scanned, wanted: Wanted) -> Excerpts:
    tokens = scanned.bounds.item(-1) if texts.size else 0
    text, spans = (
        np.empty(len(texts.data) + 8 * texts.size, np.uint8),
        np.empty((tokens, 2), np.int64),
    )
    matches, inside = np.empty((tokens, 4), np.int64), np.empty(len(wanted.terms), np.int64)
    out, span_ends = _Out(text, spans, np.zeros(3, np.int64)), np.empty(texts.size, np.int64)
    size = _write_all(texts, scanned, wanted, matches, inside, out, span_ends)
    ends = [0, *span_ends.tolist()]
    lines, found = decode(text.data[:size]).split("\n"), spans[: ends[-1]].tolist()
    return Excerpts(lines[:-1], [found[start:end] for start, end in pairwise(ends)])


@kernel
def _write_all(
    texts: Strings,
    scanned: Scanned,
    wanted: Wanted,
    matches: I64,
    inside: I64,
    out: _Out,
    span_ends: I64,
) -> int:
    data, token = texts.data, signed(0)
    for text in range(len(scanned.bounds)):
        low, high, count = signed(texts.bounds[text]), signed(texts.bounds[text + 1]), signed(0)
        asker = wanted.askers[text] << MARK_BITS
        start = lower_bound(wanted.terms, signed(0), asker)
        terms, sieve = (
            view(wanted.terms, start, lower_bound(wanted.terms, start, asker + (1 << MARK_BITS))),
            0,
        )
        for term in terms:
            sieve |= 1 << (term & 63)  # which spares most tokens the search
        while token < scanned.bounds[text]:
            term = wanted.marks[scanned.words[unsigned(token)]]
            at = (
                lower_bound(terms, signed(0), asker | term)
                if sieve >> (term & 63) & 1
                else len(terms)
            )
            if at < len(terms) and terms[at] == asker | term:
                _insert(
                    matches, count, signed(scanned.starts[token]), signed(scanned.ends[token]), at
                )
                count += 1
            token += 1
        first, last = _densest(data, low, matches[:count], view(inside, 0, len(terms)))
        start, end = _frame(data, low, high, first, last)
        _write(data, low, high, start, end, matches[:count], out)
        span_ends[text] = out.counts[_SPANS]
    return signed(out.counts[_BYTES])


@helper
def _insert(matches: I64, count: int, start: int, end: int, term: int) -> None:
    """In order. Only a code or a pair starts before the token that came last."""
    at = count
    while at and matches[at - 1, _START] > start:
        for column in range(3):
            matches[at, column] = matches[at - 1, column]
        at -= 1
    matches[at, _START], matches[at, _END], matches[at, _TERM] = start, end, term


@routine
def _densest(data: U8, low: int, matches: I64, inside: I64) -> tuple[int, int]:
    """The span with the most terms and, of those, the most matches."""
    at, characters, first, terms, best, span = low, 0, 0, 0, 0, (low, low)
    for term in range(len(inside)):
        inside[term] = 0
    for last in range(len(matches)):
        start, end = matches[last, _START], matches[last, _END]
        at, characters = start, characters + _width(data, at, start)
        matches[last, _FIRST] = characters
        terms += inside[matches[last, _TERM]] == 0
        inside[matches[last, _TERM]] += 1
        while (
            first < last and characters + _width(data, start, end) - matches[first, _FIRST] > WIDTH
        ):
            inside[matches[first, _TERM]] -= 1
            terms, first = terms - (inside[matches[first, _TERM]] == 0), first + 1
        if terms << 32 | last - first > best:
            best, span = terms << 32 | last - first, (matches[first, _START], end)
    return span


@routine
def _frame(data: U8, low: int, high: int, first: int, last: int) -> tuple[int, int]:
    """Widen a span to the full width, and move its edges off the middles of words."""
    spare = max(WIDTH - _width(data, first, last), 0)
    start = min(_moved(data, first, -(spare // 3), low), _moved(data, high, signed(-WIDTH), low))
    end = max(_moved(data, start, signed(WIDTH), high), last)
    if start > low:
        at, stop = (
            _moved(data, start, signed(-1), low),
            _moved(data, start, signed(_LONGEST_WORD), first),
        )
        while at < stop and not _space(data, at):
            at += 1
        start = at if at < stop else start
    if end < high:
        at, stop = end, _moved(data, end, signed(-_LONGEST_WORD), last)
        while at >= stop and not _space(data, at):
            at -= 1
        end = at if at >= stop else end
    return min(_after_spaces(data, start, end), end), end


@routine
def _write(data: U8, low: int, high: int, start: int, end: int, matches: I64, out: _Out) -> None:
    out.counts[_CHARACTERS], at, is_first = 0, start, True
    if _after_spaces(data, low, start) < start:
        _put_ellipsis(out)
    for i in range(len(matches)):
        first, last = matches[i, _START], matches[i, _END]
        if first < start or last > end:
            continue
        if is_first or first > at:  # or else it is a pair or a code, and joins the last highlight
            _put_between(data, at, first, out)
            out.spans[out.counts[_SPANS], 0] = out.counts[_CHARACTERS]
            out.counts[_SPANS] += 1
            at, is_first = first, False
        while at < last:
            _put(out, data[unsigned(at)])
            at += 1
        out.spans[out.counts[_SPANS] - 1, 1] = out.counts[_CHARACTERS]
    _put_between(data, at, end, out)
    if out.counts[_CHARACTERS] and out.text[out.counts[_BYTES] - 1] == _SPACE:
        out.counts[_BYTES] -= 1
    if _after_spaces(data, end, high) < high:
        _put_ellipsis(out)
    _put(out, _NEWLINE)


@routine
def _put_between(data: U8, start: int, stop: int, out: _Out) -> None:
    """Each run of gaps becomes one space."""
    at, size, characters, is_after_gap = start, out.counts[_BYTES], out.counts[_CHARACTERS], False
    while at < stop:
        word = load_word(data, at)
        run = min(small_letters(word | _LOWER_CASE), stop - at)
        if run:
            store_word(out.text, size, word)
            at, size, characters, is_after_gap = at + run, size + run, characters + run, False
            continue
        byte, end = data[unsigned(at)], _gap_end(data, at, start, stop)
        if end == at or (characters and not is_after_gap):
            out.text[unsigned(size)] = byte if end == at else _SPACE
            size, characters = size + 1, characters + (byte & 0xC0 != 0x80)
        at, is_after_gap = max(end, at + 1), end > at
    out.counts[_BYTES], out.counts[_CHARACTERS] = size, characters


@helper
def _gap_end(data: U8, at: int, start: int, stop: int) -> int:
    """A gap is white space, a heading's marks, a rule, or the dots that lead to a page number."""
    end = at
    if data[at] == _HASH and (at == start or data[at - 1] == _NEWLINE):
        while end < stop and data[end] == _HASH:
            end += 1
        is_marked = end - at <= 6 and end < stop and data[end] == _SPACE
        return (
            end + 1 if is_marked and (end + 1 == stop or _may_start_heading(data, end + 1)) else at
        )
    while end < stop and (
        data[end] == 0x7E or (42 <= data[end] < 105 and _RULES >> data[end] - 42 & 1)
    ):
        end += 1
    if end - at >= 4:
        return end
    end = at
    while end + 1 < stop and data[end] == _SPACE and data[end + 1] == _DOT:
        end += 2
    return end if end - at >= 8 else at + _space(data, at)


@helper
def _may_start_heading(data: U8, at: int) -> bool:
    byte = signed(data[at])
    if byte >= 0x80:
        return not _space(data, at)
    return byte == _NEWLINE or 0x30 <= byte <= 0x39 or 0x61 <= byte | 0x20 <= 0x7A


@helper
def _space(data: U8, at: int) -> int:
    """The size of the white space character that starts here, or zero."""
    lead = signed(data[unsigned(at)])
    if lead < 0xC2:
        return signed(9 <= lead <= 13 or 28 <= lead <= 32)
    if lead == 0xC2:
        return 2 * signed(data[at + 1] == 0x85 or data[at + 1] == 0xA0)
    code = (lead - 0xE0) << 12 | signed(data[at + 1] & 0x3F) << 6 | signed(data[at + 2] & 0x3F)
    is_listed = code == 0x1680 or code == 0x202F or code == 0x205F or code == 0x3000
    return 3 * signed(is_listed or 0x2000 <= code <= 0x200A or 0x2028 <= code <= 0x2029)


@helper
def _after_spaces(data: U8, at: int, stop: int) -> int:
    while at < stop and _space(data, at):
        at += _space(data, at)
    return at


@helper
def _width(data: U8, start: int, stop: int) -> int:
    count = signed(0)
    for at in range(start, stop):
        count += data[unsigned(at)] & 0xC0 != 0x80
    return count


@routine
def _moved(data: U8, at: int, characters: int, limit: int) -> int:
    """Either way, but not past the limit."""
    step, left = 1 if characters > 0 else -1, abs(characters)
    while left >= 8 and (limit - at) * step >= 8:
        word = load_word(data, at + 1 if step > 0 else at - 8)
        at, left = at + 8 * step, left - 8 + count_ones(word & ~(word << 1) & HIGH_BITS)
    while left and (limit - at) * step > 0:
        at += step
        left -= data[unsigned(at)] & 0xC0 != 0x80
    return at


@helper
def _put(out: _Out, byte: int) -> None:
    out.text[unsigned(out.counts[_BYTES])] = byte
    out.counts[_BYTES] += 1
    out.counts[_CHARACTERS] += byte & 0xC0 != 0x80


@helper
def _put_ellipsis(out: _Out) -> None:
    for byte in (0xE2, 0x80, 0xA6):
        _put(out, byte)
