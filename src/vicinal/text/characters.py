"""What the scanner needs to know of each character, as a table with 16 bits for each."""

import unicodedata
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vicinal.kernels.types import U16, Mask
from vicinal.text.folding import fold, normalise


class Script(IntEnum):
    """The scripts that a language can be named for. A word has that of its last letter."""

    NONE = 0
    LATIN = 1
    CYRILLIC = 2
    GREEK = 3
    ARMENIAN = 4
    HEBREW = 5
    ARABIC = 6
    DEVANAGARI = 7
    TAMIL = 8
    HAN = 9
    OTHER_UNSPACED = 10


# The low byte of a class is a token's *kind*: its script and these two flags.
SCRIPT = 0x0F
CODE = 0x10  # the token is a whole code, such as ERR-1042
UNUSUAL = 0x20  # folding changes it; words without this flag skip that work

LETTER = 0x100  # digits too
UNSPACED = 0x200  # of a script that puts no spaces between words
MARK = 0x400  # belongs to the character before it
JOINER = 0x800  # may join words into a code
CODE_LIKE = 0x1000  # a digit or underscore: joined words are a code if they have one
APOSTROPHE = 0x2000

PAGE = 128  # code points that are classified together

_UNSPACED_NAMES = {
    *("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL", "BOPOMOFO", "YI"),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "TAI", "JAVANESE", "BALINESE"),
}
_PUNCTUATION = {"-": JOINER, ".": JOINER, "_": JOINER | CODE_LIKE, "'": APOSTROPHE}


def classify(character: str) -> int:
    if _is_ideograph(character):
        return UNSPACED | Script.HAN
    folded = fold(character)
    unusual = UNUSUAL if folded != character else 0
    if not folded or unicodedata.category(folded[0])[0] == "M" or "\u1160" <= character <= "\u11ff":
        return MARK | UNUSUAL  # the range holds the vowels and finals of decomposed Hangul
    if folded in _PUNCTUATION:
        return _PUNCTUATION[folded] | unusual
    # Symbols such as ™ fold to letters but are no part of a word. Radicals stand in for Han.
    is_symbol = not character.isalnum() and not _is_ideograph(folded[0])
    if is_symbol or " " in folded:
        return 0
    if folded.isnumeric() and not folded.isalpha() and folded != "〇":
        return LETTER | CODE_LIKE | unusual
    block = unicodedata.name(folded[0], "").partition(" ")[0]
    if block in ("CJK", "IDEOGRAPHIC"):
        return UNSPACED | Script.HAN | unusual
    if block in _UNSPACED_NAMES:
        return UNSPACED | Script.OTHER_UNSPACED | unusual
    return LETTER | Script.__members__.get(block, Script.NONE) | unusual


def _is_ideograph(character: str) -> bool:
    return "\u4e00" <= character <= "\u9fff"


class Characters(NamedTuple):
    """A table as kernels see it."""

    classes: U16  # by code point
    lowered: U16  # for a character of two bytes, the UTF-8 of its lower case
    filled: Mask  # by page
    wanted: Mask
    longest: int  # the bytes of a word that count


class CharacterTable:
    """Is filled a page at a time: all of Unicode would take seconds."""

    def __init__(
        self, classify: Callable[[str], int], lower: Callable[[str], str], longest: int
    ) -> None:
        self._classify, self._lower = classify, lower
        classes, lowered = np.zeros(0x110000, np.uint16), np.zeros(0x800, np.uint16)
        filled, wanted = np.zeros((2, len(classes) // PAGE), np.bool_)
        self.characters = Characters(classes, lowered, filled, wanted, longest)
        wanted[0] = True  # ASCII, which the scanner does not ask for
        self.fill_wanted()

    def fill_wanted(self) -> None:
        classes, lowered, filled, wanted, _ = self.characters
        for page in np.flatnonzero(wanted & ~filled).tolist():
            codes = range(page * PAGE, (page + 1) * PAGE)
            classes[codes.start : codes.stop] = [self._classify(chr(code)) for code in codes]
            if 0 < codes.start < len(lowered):
                lowered[codes.start : codes.stop] = list(map(self._lowered, codes))
            filled[page] = True

    def _lowered(self, code: int) -> int:
        low = self._lower(chr(code))
        is_simple = chr(code).isalpha() and len(low) == 1 and ord(low) // PAGE == code // PAGE
        return int.from_bytes((low if is_simple else chr(code)).encode(), "little")


#: The engine's rules.
CHARACTERS = CharacterTable(classify, normalise, longest=255)
