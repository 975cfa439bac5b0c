"""Building an index from analysed text, by one counting sort of its tokens."""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.machine import signed, unsigned
from vicinal.kernels.ordered import order_by_head
from vicinal.kernels.strings import PADDING, take
from vicinal.kernels.types import I64, U8, U16, U32, Mask
from vicinal.postings.index import Index
from vicinal.postings.packing import pack
from vicinal.text.corpus import Corpus, Vocabulary

# An occurrence is one integer: its passage, then its position, then its form.
_FORM_BITS = 16
_PLACE_BITS = 43
_LAST_FORM = (1 << _FORM_BITS) - 1
MOST_PASSAGES = 1 << 63 - _PLACE_BITS


class _Words(NamedTuple):
    terms: U32
    forms: U16
    is_scored: Mask


class _Terms(NamedTuple):
    forms: U32
    ends: U32  # of each term's occurrences, once they are sorted


def invert(corpus: Corpus, vocabulary: Vocabulary) -> Index:
    """Index a corpus whose texts are, in turn, each passage's title and the passage itself."""
    term_of_word, term_count = vocabulary.term_of_word, len(vocabulary.is_stop)
    words = _Words(
        term_of_word, np.empty(len(term_of_word), np.uint16), ~vocabulary.is_stop[term_of_word]
    )
    terms = _Terms(np.zeros(term_count, np.uint32), np.zeros(term_count, np.uint32))
    occurrences = np.empty(len(corpus.tokens), np.int64)
    lengths = np.empty(len(corpus.bounds) // 2, np.uint32)
    _sort(corpus.tokens, corpus.positions, corpus.bounds, words, terms, occurrences, lengths)

    lists = np.empty(14 * len(occurrences) + 16 * term_count + len(PADDING), np.uint8)
    bounds = np.zeros(term_count + 1, np.uint32)
    gaps, counts = np.empty((2, len(lengths) + 2), np.int64)
    _write_lists(occurrences, terms, gaps, counts, np.empty(2, np.int64), lists, bounds)
    lists = lists[: int(bounds[-1]) + len(PADDING)]
    lists[-len(PADDING) :] = 0

    order = order_by_head(vocabulary.spellings)
    listed = vocabulary.spaced_words[order]
    spellings = take(vocabulary.spellings, order)
    return Index(
        vocabulary.terms,
        lists,
        bounds,
        lengths,
        lengths.sum(dtype=np.int64, keepdims=True),
        spellings,
        words.terms[listed],
        words.forms[listed],
    )


@kernel
def _sort(
    tokens: U32, positions: U32, bounds: U32, words: _Words, terms: _Terms, out: I64, lengths: U32
) -> None:
    for word in range(len(words.terms)):
        term = words.terms[word]
        words.forms[word] = form = min(signed(terms.forms[term]), _LAST_FORM)
        terms.forms[term] = form + 1
    for word in tokens:
        terms.ends[words.terms[word]] += 1
    total = 0
    for term in range(len(terms.ends)):
        terms.ends[term], total = total, total + signed(terms.ends[term])

    for passage in range(len(lengths)):
        length, base = 0, passage << _PLACE_BITS
        for text in range(2 * passage, 2 * passage + 2):
            place = base
            for i in range(signed(bounds[text]), signed(bounds[text + 1])):
                word = tokens[unsigned(i)]
                term = words.terms[word]
                here = base + (signed(positions[unsigned(i)]) << _FORM_BITS)
                out[terms.ends[term]] = here | signed(words.forms[word])
                terms.ends[term] += 1
                length += words.is_scored[word]
                place = max(place, here + (2 << _FORM_BITS))
            base = place  # past a gap, so that no phrase runs from the title into the text
        lengths[passage] = length


@kernel
def _write_lists(
    occurrences: I64, terms: _Terms, gaps: I64, counts: I64, header: I64, out: U8, bounds: U32
) -> None:
    """Write the lists that `index` describes. Overwrites the occurrences."""
    at, start = signed(0), signed(0)
    for term in range(len(terms.ends)):
        end, forms = signed(terms.ends[term]), signed(terms.forms[term])
        df, previous_passage, previous_position, gap, count = signed(0), -1, 0, 0, 0
        for i in range(end - start):
            occurrence = occurrences[unsigned(start + i)]
            passage = occurrence >> _PLACE_BITS
            position = (occurrence & (1 << _PLACE_BITS) - 1) >> _FORM_BITS
            # Masks in place of a branch: whether a passage repeats is hard to predict.
            same = -signed(passage == previous_passage)
            df += 1 + same
            gap = gap & same | (passage - previous_passage - 1) & ~same
            count = count + 1 & same
            gaps[unsigned(df - 1)], counts[unsigned(df - 1)] = gap, count
            step = position - (previous_position & same)
            occurrences[unsigned(i)] = step * forms + (occurrence & _LAST_FORM)
            previous_passage, previous_position = passage, position
        header[0], header[1] = df, forms
        at = pack(header, signed(2), out, at)
        at = pack(gaps, df, out, at)
        at = pack(counts, df, out, at)
        bounds[term + 1] = at = pack(occurrences, end - start, out, at)
        start = end
