"""Analysing many texts at once: scan and number their words, then stem each distinct word once."""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.hashing import StringSet, number_strings
from vicinal.kernels.strings import Spans, decode, encode, split_lines, take_lines
from vicinal.kernels.types import U8, U32, Mask
from vicinal.text.analyzer import STOP, Analyzer
from vicinal.text.characters import SCRIPT, UNUSUAL, Script
from vicinal.text.folding import fold
from vicinal.text.scanner import scan


class Corpus(NamedTuple):
    """Texts as numbered words. The tokens of text `i` are those from `bounds[i]`."""

    tokens: U32  # the word of each token
    positions: U32
    bounds: U32
    words: Spans  # as written, but for ASCII case
    kinds: U8  # of each word

    def scripts(self) -> list[Script]:
        counts = np.bincount(self.kinds & SCRIPT)
        return [Script(script) for script in np.flatnonzero(counts).tolist() if script]

    def sample(self, script: Script, most: int) -> tuple[int, U32]:
        """How many tokens are in `script`, and up to `most` of them, evenly spread."""
        is_wanted = self.kinds & SCRIPT == script
        # Where a stride still finds enough, the other tokens need not be looked at.
        stride = len(self.tokens) // (4 * most) | 1
        found = np.flatnonzero(is_wanted[self.tokens[::stride]]) * stride
        if len(found) < most:
            stride, found = 1, np.flatnonzero(is_wanted.take(self.tokens))
        size = min(most, len(found))
        return len(found) * stride, found[np.arange(size) * len(found) // size].astype(np.uint32)

    def spell_out(self, tokens: U32) -> bytes:
        """These tokens as text, one a line."""
        return take_lines(self.words, self.tokens[tokens])


class Vocabulary(NamedTuple):
    """What the words of a corpus stand for."""

    terms: StringSet
    term_of_word: U32
    is_stop: Mask  # for each term
    spaced_words: U32  # those that a prefix can match,
    spellings: Spans  # and each of them folded


def read_corpus(texts: Spans) -> Corpus:
    found = scan(texts)
    lowered = np.empty_like(texts.data)
    _lower_ascii(texts.data, lowered)
    expected = 4096 + len(found.kinds) // 8
    tokens, words = number_strings(Spans(lowered, found.starts, found.ends), expected)
    kinds = np.empty(len(words.bounds) - 1, np.uint8)
    kinds[tokens] = found.kinds
    return Corpus(tokens, found.positions, found.bounds, words.strings.spans, kinds)


def make_vocabulary(corpus: Corpus, analyzer: Analyzer) -> Vocabulary:
    nothing = np.empty(0, np.uint32)
    groups, terms, spaced, spellings = [nothing], [], [nothing], []
    for kind in np.flatnonzero(np.bincount(corpus.kinds)).tolist():
        group = np.flatnonzero(corpus.kinds == kind).astype(np.uint32)
        lines = take_lines(corpus.words, group)
        text = decode(lines)
        groups.append(group)
        terms.append(encode("\n".join(analyzer.reduce(text[:-1], kind))) + b"\n")
        if kind & SCRIPT < Script.HAN:
            spaced.append(group)
            spellings.append(encode(fold(text)) if kind & UNUSUAL else lines)
    numbers, distinct = number_strings(split_lines(b"".join(terms)))
    term_of_word = np.empty_like(numbers)
    term_of_word[np.concatenate(groups)] = numbers
    is_stop = distinct.data[distinct.bounds[:-1]] == ord(STOP)
    return Vocabulary(
        distinct, term_of_word, is_stop, np.concatenate(spaced), split_lines(b"".join(spellings))
    )


@kernel
def _lower_ascii(data: U8, out: U8) -> None:
    """`bytes.lower`, without holding the GIL. It leaves far fewer words to fold in Python."""
    for i in range(len(data)):
        out[i] = data[i] | 0x20 if 0x41 <= data[i] <= 0x5A else data[i] | 0
