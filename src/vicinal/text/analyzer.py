"""`Analyzer`: the settings that turn words into terms."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import compress, count, groupby
from operator import itemgetter
from types import EllipsisType
from typing import Any, NamedTuple

from vicinal.errors import InputError, describe, strings
from vicinal.text.characters import CODE, SCRIPT, UNUSUAL, Script
from vicinal.text.folding import fold, normalise, unaccent
from vicinal.text.guessing import AMBIGUOUS_SCRIPTS
from vicinal.text.languages import USUAL, Language, built_in_stop_words, find_language
from vicinal.text.scanner import character_offsets, scan_with_words
from vicinal.text.stemming import ToTerms, lemmatiser, stemmer
from vicinal.utf8 import decode, encode

#: Starts the term of a stop word, which keeps the stop word "can" apart from the stem of "cans".
STOP = " "
#: Starts the term that stands for every word with the prefix that follows.
PREFIX = "*"

_MOST_REMEMBERED = 500_000


class Token(NamedTuple):
    """A term, and where it comes from: `text[start:end]`."""

    term: str
    start: int
    end: int
    position: int
    is_stop: bool


class _Reducer(NamedTuple):
    """What happens to the words of one kind."""

    spell: Callable[[str], str]
    to_terms: ToTerms | None
    is_accented: bool
    stop_list: frozenset[bytes]


class Analyzer:
    """Turns text into terms.

    >>> Analyzer(language="ru")("Ёжики и the hedgehogs")
    ['ежик', 'hedgehog']

    Each word is stemmed by the language of its own script. `language` says which language a script
    stands for: a code or an English name, or several (`"cs,sr"`). Other scripts get their usual
    language. With `"auto"`, a collection chooses from its text.

    `stop_words` replaces the built-in lists; an empty list means none. `lemmas` reduces words to
    their dictionary forms rather than stems.
    """

    def __init__(
        self,
        language: str | Iterable[str] = "auto",
        *,
        stop_words: Iterable[str] | None = None,
        lemmas: bool = False,
    ) -> None:
        names = strings("language", language.split(",") if isinstance(language, str) else language)
        is_auto = [name.lower() for name in names] == ["auto"]
        self.lemmas = bool(lemmas)
        self.stop_words = None
        if stop_words is not None:
            self.stop_words = frozenset(map(str.strip, strings("stop_words", stop_words)))
        #: The language of each script.
        self.languages = USUAL | ({} if is_auto else _by_script(map(find_language, names)))
        #: The scripts whose language may still change.
        self.undecided = frozenset(AMBIGUOUS_SCRIPTS if is_auto else ())
        #: The setting as it was given, in codes.
        self.language = "auto" if is_auto else ",".join(find_language(name).code for name in names)
        self._reducers: dict[int, _Reducer] = {}
        self._terms: dict[bytes, str] = {}
        if lemmas:
            lemmatiser(USUAL[Script.LATIN])  # fails now if the extra is missing

    def __call__(self, text: str) -> list[str]:
        """The terms of `text`, without its stop words."""
        return [token.term for token in self.tokens(text) if not token.is_stop]

    def tokens(self, text: str) -> list[Token]:
        """Every token of `text`, with its offsets in characters."""
        if not isinstance(text, str):
            raise InputError(f"text must be a string, not {describe(text)}")
        found, words = scan_with_words(text)
        places = zip(*character_offsets(text, found), found.positions.tolist(), strict=True)
        return [
            Token(term.removeprefix(STOP), start, end, position, term.startswith(STOP))
            for term, (start, end, position) in zip(self.terms(words), places, strict=True)
        ]

    def terms(self, words: list[bytes]) -> list[str]:
        """The term of each word from `scan_words`. That of a stop word starts with `STOP`."""
        known = self._terms
        if len(known) > _MOST_REMEMBERED:
            known = self._terms = {}
        if new := set(words).difference(known):
            for kind, group in groupby(sorted(new), itemgetter(0)):
                alike = list(group)
                lines = self.reduce(b"\n".join([word[1:] for word in alike]), kind)
                known.update(zip(alike, decode(lines).split("\n"), strict=True))
        return list(map(known.__getitem__, words))

    def spell(self, lines: bytes, kind: int) -> bytes:
        """Scanned words of one kind, as its stemmer expects them. They then are not `UNUSUAL`."""
        return encode((self._reducers.get(kind) or self._reducer(kind)).spell(decode(lines)))

    def reduce(self, lines: bytes, kind: int) -> bytes:
        """The terms of scanned words of one kind. Both come one a line."""
        _, to_terms, is_accented, stop_list = self._reducers.get(kind) or self._reducer(kind)
        if kind & UNUSUAL:
            lines = self.spell(lines, kind)
        if not to_terms and not stop_list:
            return lines
        words = lines.split(b"\n")
        terms = to_terms(words) if to_terms else words
        for i in compress(count(), map(stop_list.__contains__, words)):
            terms[i] = STOP.encode() + words[i]
        lines = b"\n".join(terms)
        return encode(unaccent(decode(lines).lower())) if is_accented else lines

    def changed(
        self,
        language: str | Iterable[str] | EllipsisType = ...,
        *,
        stop_words: Iterable[str] | EllipsisType | None = ...,
        lemmas: bool | EllipsisType = ...,
    ) -> "Analyzer":
        """A new analyzer with the settings given, and otherwise these. It has chosen nothing."""
        return Analyzer(
            self.language if language is ... else language,
            stop_words=self.stop_words if stop_words is ... else stop_words,
            lemmas=self.lemmas if lemmas is ... else lemmas,
        )

    def choosing(
        self, languages: Mapping[Script, Language], decided: Iterable[Script] = ()
    ) -> "Analyzer":
        """This analyzer, with these languages for their scripts."""
        changed = object.__new__(Analyzer)
        vars(changed).update(vars(self))
        changed.languages = self.languages | dict(languages)
        changed.undecided = self.undecided.difference(decided)
        if changed.languages != self.languages:
            changed._terms, changed._reducers = {}, {}
        return changed

    def to_json(self) -> dict[str, Any]:
        return {
            "language": self.language,
            "languages": {script.name: chosen.code for script, chosen in self.languages.items()},
            "undecided": sorted(script.name for script in self.undecided),
            "stop_words": None if self.stop_words is None else sorted(self.stop_words),
            "lemmas": self.lemmas,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Analyzer":
        analyzer = cls(saved["language"], stop_words=saved["stop_words"], lemmas=saved["lemmas"])
        chosen = {Script[name]: find_language(code) for name, code in saved["languages"].items()}
        return analyzer.choosing(chosen, set(Script) - {Script[n] for n in saved["undecided"]})

    def __reduce__(self) -> tuple[Any, ...]:
        # Stemmers cannot be sent to another process, and the settings are all that matters.
        return Analyzer.from_json, (self.to_json(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Analyzer) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash((self.language, self.stop_words, self.lemmas))

    def __repr__(self) -> str:
        return f"Analyzer(language={self.language!r}, lemmas={self.lemmas})"

    def _reducer(self, kind: int) -> _Reducer:
        language, is_code = self.languages.get(Script(kind & SCRIPT)), bool(kind & CODE)
        reducer = self._reducers[kind] = _reducer(language, is_code, self.lemmas, self.stop_words)
        return reducer


@lru_cache(64)  # making one takes longer than opening a small collection does
def _reducer(
    language: Language | None, is_code: bool, lemmas: bool, listed: frozenset[str] | None
) -> _Reducer:
    spell, to_terms = fold, None
    if language:
        spell = normalise if lemmas and language.code == "cs" else language.spell
        to_terms = None if is_code else (lemmatiser if lemmas else stemmer)(language)
        listed = built_in_stop_words(language) if listed is None else listed
    # A stemmer may need the diacritics, and may add its own.
    is_accented = bool(language and language.scripts[-1] in (Script.LATIN, Script.GREEK))
    stop_list = frozenset(encode(spell("\n".join(listed))).split(b"\n") if listed else ())
    return _Reducer(spell, to_terms, is_accented, stop_list)


def _by_script(languages: Iterable[Language]) -> dict[Script, Language]:
    chosen: dict[Script, Language] = {}
    for language in languages:
        for script in language.scripts:
            if (other := chosen.setdefault(script, language)) != language:
                raise InputError(
                    f"{other.code} and {language.code} are both written in "
                    f"{script.name.title()} letters, and a script can stand for one language only"
                )
    return chosen
