"""Guessing which language a script stands for, from a sample of its words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from vicinal.text.characters import Script
from vicinal.text.folding import fold, normalise
from vicinal.text.languages import LANGUAGES, USUAL, Language, built_in_stop_words

#: The scripts in which the choice of language changes how words are stemmed.
AMBIGUOUS_SCRIPTS = (Script.LATIN, Script.CYRILLIC, Script.HEBREW, Script.ARABIC, Script.DEVANAGARI)
#: A guess from this many words of a script is final.
ENOUGH_WORDS = 5000

_FEWEST_WORDS = 8
_WORDS_FOR_MODEL = 1500  # at most
_STOP_SHARE_OF_PROSE = 0.15


def guess_language(script: Script, words: Sequence[str]) -> Language:
    """The language of the words, or the script's usual one if they do not show another."""
    if len(words) < _FEWEST_WORDS:
        return USUAL[script]
    return _guess(script, " ".join(words))


@lru_cache(4)  # a commit asks again what its one segment has asked
def _guess(script: Script, text: str) -> Language:
    written = Counter(words := text.split())
    counts = Counter[str]()
    for word, count in zip(fold("\n".join(written)).split("\n"), written.values(), strict=True):
        counts[word] = counts.get(word, 0) + count
    candidates = [language for language in LANGUAGES.values() if script in language.scripts]
    leader = _leader_by_stop_words(counts, candidates)
    # The model takes longer to load than a small folder takes to search, so it sees only
    # text that is not plainly in the usual language.
    if leader == USUAL[script]:
        return USUAL[script]
    some = words[:: len(words) // _WORDS_FOR_MODEL + 1]
    chances = dict(_model().rank(normalise(" ".join(some))))
    for language in candidates:
        # The model alone finds a language in any list of names, so it has to be sure.
        if chances.get(language.code, 0) >= (0.1 if language == leader else 0.9):
            return language
    return USUAL[script]


def _leader_by_stop_words(counts: Counter[str], candidates: list[Language]) -> Language | None:
    """The language whose stop words are as common as in prose, and far ahead of any other's."""
    total = counts.total()

    def hits(words: Iterable[str]) -> int:
        # Languages share short words by chance, so no one word may count for much.
        return sum(min(counts[word], 1 + total // 20) for word in words)

    seen = {language: counts.keys() & _stop_words(language) for language in candidates}
    leader = max(seen, key=lambda language: hits(seen[language]))
    own = seen[leader]
    is_ahead = all(hits(own - rival) >= 3 * hits(rival - own) for rival in seen.values())
    return leader if is_ahead and hits(own) >= _STOP_SHARE_OF_PROSE * total else None


@cache
def _stop_words(language: Language) -> frozenset[str]:
    return frozenset(map(fold, built_in_stop_words(language)))


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
