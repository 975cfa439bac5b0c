"""Tokens as other tools find them: plain runs of certain characters, on our scanner."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from vicinal.kernels.strings import Strings
from vicinal.kernels.types import Mask
from vicinal.text.characters import LETTER, CharacterTable


class Run(NamedTuple):
    has: Callable[[str], bool]  # whether a character can be in one
    keeps: Callable[[Strings], Mask] = lambda words: np.ones(words.size, np.bool_)


def _in_word(character: str) -> bool:
    return character.isalnum() or character == "_"


RUNS = {
    "words": Run(_in_word),  # \w+
    "letters": Run(str.isalpha),
    "gensim": Run(  # its simple_preprocess
        lambda character: _in_word(character) and not character.isdecimal(),
        lambda words: (words.lengths() <= 15) & (words.data[words.bounds[:-1]] != ord("_")),
    ),
}


@cache
def table_of(name: str) -> CharacterTable:
    """For text that is in lower case already."""
    return CharacterTable(lambda c: LETTER * RUNS[name].has(c), lambda c: c, longest=1 << 32)
