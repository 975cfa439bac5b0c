"""Making the spellings of one word equal.

These functions work as well on many words, one a line, which is far quicker than a call each.
"""

import re
import unicodedata

from vicinal.utf8 import decode, encode

_ASCII = bytes(range(128))
_IGNORED = (
    "\u00ad\u034f\u200c\u200d\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef"  # invisible
    "\u0300-\u036f"  # accents that no letter absorbed, Russian stress marks among them
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew vowel points
    "\u0640\u064b-\u0652\u0670"  # Arabic vowel marks and elongation
)
_REPLACED = {"ё": "е", "ѐ": "е", "ѝ": "и", "’": "'", "ʼ": "'", "‐": "-", "–": "-", "−": "-"}
_SPELLING = re.compile(f"[{_IGNORED}{''.join(_REPLACED)}]")
# In l'homme and O'Brien the apostrophe only divides words. In it's and don't it marks a suffix.
_DIVIDING_APOSTROPHE = re.compile(r"'(?=\w)(?!(?:s|t|d|m|ll|re|ve)\b)")

_STROKED = dict(zip("øłđħı", "oldhi", strict=True)) | {"æ": "ae", "œ": "oe"}
_ACCENTED = re.compile("[\u00e0-\u024f\u0390-\u03b0\u03ca-\u03ce\u1e00-\u1fff]")


def normalise(text: str) -> str:
    """One case, one Unicode form (NFKC), ё as е, and no optional marks."""
    if (text := (composed := unicodedata.normalize("NFKC", text)).casefold()) != composed:
        text = unicodedata.normalize("NFKC", text)
    for letter in _found_in(text, _SPELLING):
        text = text.replace(letter, _REPLACED.get(letter, ""))
    return _DIVIDING_APOSTROPHE.sub("", text)


def unaccent(text: str) -> str:
    """Normalised text without the diacritics of Latin and Greek letters. Й stays й."""
    for letter in _found_in(text, _ACCENTED):
        base = unicodedata.normalize("NFD", letter)[0]
        text = text.replace(letter, _STROKED.get(base, base))
    return text


def fold(text: str) -> str:
    """Text as words are compared before stemming: normalised and unaccented."""
    return unaccent(normalise(text))


def _found_in(text: str, letters: re.Pattern[str]) -> list[str]:
    """Each of some letters beyond ASCII that a text has. Dropping the ASCII first is quicker."""
    if text.isascii():
        return []
    return letters.findall("".join(set(decode(encode(text).translate(None, _ASCII)))))
