"""The scanner: one compiled pass that finds the tokens of UTF-8 text.

- A run of letters and digits is a word. An apostrophe inside one starts the next: `it`, `'s`.
- Words joined by `-`, `.` or `_` with a digit or `_` among them also give one token, a code.
- In an unspaced script each character is a token, and so is each pair of neighbours.

Words and single characters have consecutive positions. A code or pair has that of its first part.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import as_array, load_word, lowest_bit, signed, store_word, unsigned
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import PADDING, SEPARATOR, SEPARATOR_BYTE, append_bytes, padded
from vicinal.kernels.types import U8, U32
from vicinal.text.characters import (
    APOSTROPHE,
    CHARACTERS,
    CODE,
    CODE_LIKE,
    JOINER,
    LETTER,
    MARK,
    PAGE,
    SCRIPT,
    UNSPACED,
    UNUSUAL,
    Characters,
    Script,
)
from vicinal.utf8 import encode

_REUSED_SIZE = 1 << 16
_LATIN = Script.LATIN.value
HIGH_BITS = ~0x7F7F7F7F7F7F7F7F


class Tokens(NamedTuple):
    starts: U32
    ends: U32
    positions: U32
    kinds: U8

    @classmethod
    def with_room(cls, size: int) -> "Tokens":
        """For a text of `size` bytes, as none has more tokens than bytes."""
        starts, ends, positions = np.empty((3, size), np.uint32)
        return cls(starts, ends, positions, np.empty(size, np.uint8))


def scan_keys(texts: Sequence[str]) -> bytes:
    """The tokens of short texts, such as queries, as keys, and then `PADDING`.

    A key is the token's kind, its bytes and `SEPARATOR`. An empty key ends each text.
    """
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join([text.replace("\0", " ") for text in texts])
    return _scan_to_keys(joined.encode("utf-8", "surrogatepass"))[1]


def scan_words(text: str) -> list[bytes]:
    """The keys of one text, without their separators."""
    return scan_keys([text]).split(SEPARATOR)[:-2]


def scan_with_words(text: str) -> tuple[Tokens, list[bytes]]:
    """The tokens of one text, which last only until this thread scans again; and their keys."""
    (starts, ends, positions, kinds), keys = _scan_to_keys(encode(text).replace(b"\0", b" "))
    size = len(words := keys.split(SEPARATOR)[:-2])
    return Tokens(starts[:size], ends[:size], positions[:size], kinds[:size]), words


def character_offsets(text: str, tokens: Tokens) -> tuple[list[int], list[int]]:
    """Where the tokens of `text` start and end, in characters rather than bytes."""
    if text.isascii():
        return tokens.starts.tolist(), tokens.ends.tolist()
    before = np.cumsum(padded(encode(text)) & 0xC0 != 0x80, dtype=np.uint32) - 1
    return before[tokens.starts].tolist(), before[tokens.ends].tolist()


def _scan_to_keys(text: bytes) -> tuple[Tokens, bytes]:
    """The tokens last only until this thread scans again."""
    data = text + PADDING
    room = _REUSED.room if len(data) <= _REUSED_SIZE else _room_for_keys(len(data))
    while (written := _scan_keys(data, room.address)) < 0:
        CHARACTERS.fill_wanted()
    _, _, tokens, keys = room.records[0]
    return tokens, keys[:written].tobytes()


class _KeyRoom(NamedTuple):
    table: Characters
    lowered: U8
    tokens: Tokens
    keys: U8


def _room_for_keys(size: int) -> Pinned[_KeyRoom]:
    # Codes and pairs repeat a byte at most twice; each token adds a kind and a separator.
    lowered, keys = np.empty(size, np.uint8), np.empty(5 * size, np.uint8)
    return Pinned(_KeyRoom(CHARACTERS.characters, lowered, Tokens.with_room(size), keys))


class _Reused(threading.local):
    """Allocating would take longer than scanning a query does."""

    def __init__(self) -> None:
        self.room = _room_for_keys(_REUSED_SIZE)


_REUSED = _Reused()


@kernel
def _scan_keys(text: bytes, room: int) -> int:
    (table, data, tokens, keys), size = unpin(_KeyRoom, room, 0), len(text) - 8
    if not lower(as_array(text), table, data):
        return -1
    count = scan_text(data, signed(0), size, table, tokens, signed(0))
    at, seen = signed(0), 0
    for i in range(count + 1):
        start = signed(tokens.starts[i]) if i < count else size + 1
        while seen < start:
            keys[at] = SEPARATOR_BYTE
            at += data[seen] == 0  # the end of a text
            seen += 1
        if i < count:
            keys[at] = tokens.kinds[i]
            at = append_bytes(keys, at + 1, data, start, signed(tokens.ends[i]))
            keys[at] = SEPARATOR_BYTE
            at += 1
    store_word(keys, at, 0)
    return at + 8


@helper
def scan_text(data: U8, at: int, stop: int, table: Characters, tokens: Tokens, count: int) -> int:
    """Add the tokens of `data[at:stop]` to `count` others, and return how many that makes."""
    position, classes = 0, table.classes
    last_end, last_traits, last_start = -2, 0, 0  # of the word or character before this one
    code_start, code_traits, code_parts = 0, 0, 0  # of the joined words that end there
    while at < stop:
        code_point, size = _decode(data, at)
        traits = signed(classes[unsigned(code_point)])
        if not traits & (LETTER | UNSPACED):
            at += size
            continue
        start = at
        at, end, traits = _read_unit(data, at + size, stop, table, traits, start)
        link = 0  # the class of a lone character between two words
        if traits & last_traits & LETTER and start - last_end <= 3:
            code_point, size = _decode(data, last_end)
            link = signed(classes[unsigned(code_point)]) if last_end + size == start else 0
        if link & JOINER:
            code_traits |= link | traits
            code_parts += 1
        else:
            if (
                code_parts > 1
                and code_traits & CODE_LIKE
                and last_end - code_start <= table.longest
            ):
                kind = CODE | code_traits & UNUSUAL
                count = _emit(tokens, count, code_start, last_end, position - code_parts, kind)
            code_start, code_traits, code_parts = start, traits, 1
        if link & APOSTROPHE:
            start, traits = last_end, traits | UNUSUAL
        elif traits & last_traits & UNSPACED and start == last_end:
            kind = traits | last_traits & UNUSUAL
            count = _emit(tokens, count, last_start, end, position - 1, kind)
        count = _emit(tokens, count, start, end, position, traits)
        position += 1
        last_start, last_end, last_traits = start, at, traits
    if code_parts > 1 and code_traits & CODE_LIKE and last_end - code_start <= table.longest:
        kind = CODE | code_traits & UNUSUAL
        count = _emit(tokens, count, code_start, last_end, position - code_parts, kind)
    return count


@helper
def _read_unit(
    data: U8, at: int, stop: int, table: Characters, traits: int, start: int
) -> tuple[int, int, int]:
    """Read on through a word, or through an unspaced character's marks.

    Returns where it stops, where its token ends, and the classes met with the last script.
    """
    continues = traits & LETTER | MARK
    end, script = at, traits & SCRIPT
    while at < stop:
        if continues & LETTER and data[unsigned(at)] < 0x80:
            # Eight letters at a time, with no branch for a word's end to mispredict.
            run = min(small_letters(load_word(data, at)), stop - at)
            script = _LATIN if run else script
            end = min(at + run, start + table.longest) if at == end else end
            at += run
            if at == stop:
                break
        code_point, size = _decode(data, at)
        met = signed(table.classes[unsigned(code_point)])
        if not met & continues:
            break
        at += size
        traits |= met
        script = met & SCRIPT or script
        end = at if at - start <= table.longest else end
    return at, min(end, stop), traits & ~SCRIPT | script


@helper
def small_letters(word: int) -> int:
    """How many of the first bytes of a word are from a to z."""
    low = word & ~HIGH_BITS
    letters = (low + 0x1F1F1F1F1F1F1F1F) & ~(low + 0x0505050505050505) & ~word
    return signed(lowest_bit(~letters & HIGH_BITS) >> 3)


@helper
def _emit(tokens: Tokens, count: int, start: int, end: int, position: int, kind: int) -> int:
    at = unsigned(count)
    tokens.starts[at], tokens.ends[at] = start, end
    tokens.positions[at], tokens.kinds[at] = position, kind
    return count + 1


@helper
def _decode(data: U8, at: int) -> tuple[int, int]:
    """The code point at `data[at]` and its size in bytes."""
    lead = signed(data[unsigned(at)])
    if lead < 0x80:
        return lead, 1
    word = load_word(data, at)
    tail = word >> 8 & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | tail, 2
    tail = tail << 6 | word >> 16 & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | tail, 3
    return min((lead & 0x07) << 18 | tail << 6 | word >> 24 & 0x3F, 0x10FFFF), 4


@helper
def lower(data: U8, table: Characters, out: U8) -> bool:
    """Copy text, lowering the letters that keep their size, which leaves Python little to fold.

    Returns False if the table lacks pages for the text, having marked them as wanted.
    """
    for i in range(len(data)):
        out[i] = data[i] | 0x20 if 0x41 <= data[i] <= 0x5A else data[i] | 0
    at, is_known = signed(0), True
    while at < len(data) - 8:
        if data[unsigned(at)] < 0x80:
            at += lowest_bit(load_word(data, at) & HIGH_BITS) >> 3
            continue
        code_point, size = _decode(data, at)
        if not table.filled[unsigned(code_point // PAGE)]:
            table.wanted[code_point // PAGE], is_known = True, False
        if size == 2:
            both = table.lowered[unsigned(code_point)]
            out[unsigned(at)], out[unsigned(at + 1)] = both, both >> 8
        at += size
    return is_known
