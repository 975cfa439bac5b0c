"""One segment's inverted index, as it is stored.

A term's list is four packed runs of integers:

1. its number of passages, and its number of *forms*: the distinct words that it stands for;
2. for each passage, the gap from the one before, less one;
3. for each passage, the number of occurrences, less one;
4. for each occurrence, `gap * forms + form`, where the gap is from the previous position in the
   passage, or from zero.

Forms let `universit*` find exactly the words that start so, although their stem is shorter.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.hashing import StringSet, find_strings
from vicinal.kernels.strings import Strings, pack
from vicinal.kernels.types import I64, U8, U16, U32
from vicinal.store.arrays import ArrayFile, Arrays, prefixed


class Index(NamedTuple):
    terms: StringSet
    lists: U8
    list_bounds: U32  # by term
    lengths: U32  # by passage: its tokens that are not stop words
    total_length: I64  # one number: the sum of those
    words: Strings  # folded, in order of their first `HEAD` bytes
    word_terms: U32
    word_forms: U16

    def to_arrays(self) -> Arrays:
        return {
            **prefixed("terms", self.terms._asdict()),
            **prefixed("words", self.words._asdict()),
            **{name: part for name, part in self._asdict().items() if isinstance(part, np.ndarray)},
        }

    @classmethod
    def from_file(cls, file: ArrayFile) -> "Index":
        """The index in a file. Its lists are checked later, each as it is read."""
        index = cls(
            file.string_set("terms", is_for_kernels=False),
            file.array("lists", np.uint8),
            file.array("list_bounds", np.uint32),
            file.array("lengths", np.uint32),
            file.array("total_length", np.int64),
            file.strings("words", is_for_kernels=False),
            file.array("word_terms", np.uint32),
            file.array("word_forms", np.uint16),
        )
        file.require(
            len(index.list_bounds) == len(index.terms.bounds)
            and index.words.size == len(index.word_terms) == len(index.word_forms)
            and len(index.total_length) == 1,
            "the parts of its index differ in length",
        )
        return index

    def word_for(self, term: bytes) -> bytes | None:
        """The shortest of the words that a term stands for, if any is listed."""
        words = np.flatnonzero(self.word_terms == find_strings(self.terms, pack([term]))[0])
        return min(map(self.words.at, words.tolist()), key=lambda w: (len(w), w), default=None)
