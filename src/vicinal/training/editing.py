"""Edits that leave a text's meaning as it is: added stop words, and synonyms."""

import random
import re
from collections.abc import Iterable, Sequence

from vicinal.errors import iterable, strings
from vicinal.text.characters import Script
from vicinal.text.guessing import ENOUGH_WORDS, guess_language

# The stop lists will not do, as "not" and "against" are in them.
_FILLERS = {
    "en": "the a so just also then well now really",
    "cs": "tak tedy také právě vlastně pak už ten",
    "ru": "же вот ну и уж также тогда ведь",
    "zh": "的 了 啊 呢 吧 就 也 那",
}
_HAN = "\u3400-\u9fff"
_SCRIPTS = {"zh": re.compile(f"[{_HAN}]"), "ru": re.compile("[\u0400-\u04ff]")}
_GAP = re.compile(rf"^| +|(?<=[{_HAN}])(?=[{_HAN}])")
_ADDED = 0.15  # of the gaps between words
_SWAPPED = 0.5  # of the words that have synonyms


class Editor:
    def __init__(
        self,
        texts: Sequence[str],
        synonyms: Iterable[Iterable[str]],
        stop_words: Iterable[str] | None,
        seed: int,
    ) -> None:
        self._random = random.Random(seed)
        self._stop_words = None if stop_words is None else strings("stop_words", stop_words)
        words = re.findall("[a-zA-Z\u00c0-\u017f]+", " ".join(t[:200] for t in texts[:1000]))
        self._latin = guess_language(Script.LATIN, words[:ENOUGH_WORDS]).code
        self._synonyms = dict[str, list[str]]()
        for given in iterable("synonyms", synonyms):
            group = list(filter(None, map(str.strip, strings("a group of synonyms", given))))
            for word in group:
                others = [other for other in group if other.lower() != word.lower()]
                self._synonyms.setdefault(word.lower(), []).extend(others)
        known = sorted(filter(self._synonyms.get, self._synonyms), key=len, reverse=True)
        letter = rf"[^\W{_HAN}]"
        listed = "|".join(map(re.escape, known)) or "(?!)"
        self._known = re.compile(f"(?<!{letter})(?:{listed})(?!{letter})", re.IGNORECASE)
        self.has_synonyms = bool(known)

    def edit(self, text: str) -> str:
        text = self._known.sub(self._swap, text)
        if not (fillers := self._fillers(text)):
            return text
        gaps = [gap.end() for gap in _GAP.finditer(text)]
        for at in sorted(self._random.sample(gaps, round(_ADDED * len(gaps)) or 1), reverse=True):
            word = self._random.choice(fillers)
            text = f"{text[:at]}{word}{'' if _SCRIPTS['zh'].match(word) else ' '}{text[at:]}"
        return text

    def _swap(self, found: re.Match[str]) -> str:
        others = self._synonyms.get(found[0].lower())
        return (
            self._random.choice(others) if others and self._random.random() < _SWAPPED else found[0]
        )

    def _fillers(self, text: str) -> list[str]:
        if self._stop_words is not None:
            return self._stop_words
        code = next((code for code, script in _SCRIPTS.items() if script.search(text)), self._latin)
        return _FILLERS.get(code, _FILLERS["en"]).split()
