"""Text to the rows of tokens that a network takes: cut short, or in windows that cover it all."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tokenizers

from vicinal.kernels.types import I32

LONGEST_WINDOW = 512  # of many: longer ones cost the square, and blur what they hold

_PIECE = 1 << 14  # characters that are tokenised together, at about 100 bytes each
_PIECES_AT_ONCE = 64
_UP_TO_A_SPACE = re.compile(r"(?s:.*\S)(?=\s)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_OVERLAP = 8  # windows share at least this fraction of their room


class Row(NamedTuple):
    ids: I32
    types: I32


class _Frame(NamedTuple):
    """The special tokens around one text, or two: each run is tokens, or a text's number."""

    runs: list[tuple[I32 | int, int]]  # with their types
    size: int

    @classmethod
    def of(cls, example: tokenizers.Encoding) -> "_Frame":
        runs: list[tuple[I32 | int, int]] = []
        tokens = zip(example.sequence_ids, example.type_ids, example.ids, strict=True)
        for (text, kind), run in groupby(tokens, lambda token: token[:2]):
            runs.append((np.array([t[2] for t in run], np.int32) if text is None else text, kind))
        return cls(runs, example.sequence_ids.count(None))

    def around(self, *texts: I32) -> Row:
        parts = [texts[run] if isinstance(run, int) else run for run, _ in self.runs]
        kinds = np.array([kind for _, kind in self.runs], np.int32)
        return Row(np.concatenate(parts), kinds.repeat([len(part) for part in parts]))


class Tokeniser:
    def __init__(self, path: Path, window: int, lower_case: bool) -> None:
        self._window, self._lower_case = window, lower_case
        self._tokenizer = tokenizer = tokenizers.Tokenizer.from_file(str(path))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a user's "[SEP]" is only text
        self._one, self._two = (_Frame.of(tokenizer.encode("a", b)) for b in (None, "b"))

    def cut(self, texts: Sequence[str]) -> list[Row]:
        room = self._window - self._one.size
        return [self._one.around(ids[:room]) for ids in self._starts(texts)]

    def cut_pairs(self, firsts: Sequence[str], seconds: Sequence[str]) -> list[Row]:
        """The longer text gives way first."""
        rows, room = [], self._window - self._two.size
        for first, second in zip(self._starts(firsts), self._starts(seconds), strict=True):
            half = (room + (len(first) > len(second))) // 2
            first = first[: max(half, room - len(second))]
            rows.append(self._two.around(first, second[: room - len(first)]))
        return rows

    def windows(self, heads: Sequence[str], texts: Sequence[str]) -> list[list[Row]]:
        """For each text, rows that start with its head, such as a prefix and a title."""
        return [
            list(map(self._one.around, self._spread(*both, self._one.size)))
            for both in self._headed(heads, texts)
        ]

    def pair_windows(
        self, firsts: Sequence[str], heads: Sequence[str], texts: Sequence[str]
    ) -> list[list[Row]]:
        """Likewise, each as the second of a pair."""
        rows = []
        for first, both in zip(self._starts(firsts), self._headed(heads, texts), strict=True):
            first = first[: min(self._window, LONGEST_WINDOW) // 2]
            seconds = self._spread(*both, self._two.size + len(first))
            rows.append([self._two.around(first, second) for second in seconds])
        return rows

    def _spread(self, head: I32, text: I32, taken: int) -> Iterator[I32]:
        """The fewest overlapping windows, all of one length."""
        room = min(self._window, LONGEST_WINDOW) - taken
        if len(head) + len(text) > room:  # the rest of a long head counts as text
            head, text = head[: room // 4], np.concatenate([head[room // 4 :], text])
        room -= len(head)
        overlap = room // _OVERLAP
        count = max(-(-(len(text) - overlap) // (room - overlap)), 1)
        size = -(-(len(text) + (count - 1) * overlap) // count)
        for number in range(count):
            start = number * (len(text) - size) // max(count - 1, 1)
            yield np.concatenate([head, text[start : start + size]])

    def _headed(self, heads: Sequence[str], texts: Sequence[str]) -> Iterator[tuple[I32, I32]]:
        # Some tokenizers make the space before a word a part of it.
        spaced = [" " * head[-1:].isspace() + text for head, text in zip(heads, texts, strict=True)]
        return zip(self._ids([head.rstrip() for head in heads]), self._ids(spaced), strict=True)

    def _starts(self, texts: Sequence[str]) -> list[I32]:
        return self._ids([text[: 32 * self._window] for text in texts])

    def _ids(self, texts: Iterable[str]) -> list[I32]:
        parts, pieces = list[list[I32]](), _numbered_pieces(texts)
        while batch := list(islice(pieces, _PIECES_AT_ONCE)):
            cleaned = [self._clean(piece) for _, piece in batch]
            encoded = self._tokenizer.encode_batch_fast(cleaned, add_special_tokens=False)
            for (number, _), encoding in zip(batch, encoded, strict=True):
                parts += [[]] * (number == len(parts))
                parts[number].append(np.array(encoding.ids, np.int32))
        return [each[0] if len(each) == 1 else np.concatenate(each) for each in parts]

    def _clean(self, text: str) -> str:
        text = text if text.isascii() else _SURROGATE.sub("\ufffd", text)
        return text.lower() if self._lower_case else text


def _numbered_pieces(texts: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each text gives at least one."""
    for number, text in enumerate(texts):
        start = 0
        while len(text) - start > _PIECE:
            found = _UP_TO_A_SPACE.match(text, start, start + _PIECE)
            end = found.end() if found else start + _PIECE
            yield number, text[start:end]
            start = end
        yield number, text[start:]


def head_of(title: str) -> str:
    """What stands before a passage, in training as in a search."""
    return title and f"{title} "
