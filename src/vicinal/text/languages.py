"""The languages that a script can stand for, and their stop words."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from vicinal.errors import InputError, describe
from vicinal.text.characters import Script
from vicinal.text.folding import fold, normalise


class Language(NamedTuple):
    code: str
    name: str  # which is also the name of its Snowball stemmer, if it has one
    scripts: tuple[Script, ...]

    def spell(self, text: str) -> str:
        """Text as this language's stemmer and stop list expect it."""
        # Czech is often typed without diacritics, and English has them only in loan words.
        return fold(text) if self.code in ("cs", "en") else normalise(text)


_BY_SCRIPT = {
    (Script.LATIN,): """en english, ca catalan, cs czech, da danish, de german, eo esperanto,
        es spanish, et estonian, eu basque, fi finnish, fr french, ga irish, hu hungarian,
        id indonesian, it italian, lt lithuanian, nl dutch, no norwegian, pl polish, pt portuguese,
        ro romanian, st sesotho, sv swedish, tr turkish, porter porter,
        dutch_porter dutch_porter""",
    (Script.CYRILLIC,): "ru russian",
    (Script.CYRILLIC, Script.LATIN): "sr serbian",
    (Script.GREEK,): "el greek",
    (Script.ARMENIAN,): "hy armenian",
    (Script.HEBREW,): "he hebrew, yi yiddish",
    (Script.ARABIC,): "ar arabic, fa persian",
    (Script.DEVANAGARI,): "hi hindi, ne nepali",
    (Script.TAMIL,): "ta tamil",
    (Script.HAN,): "zh chinese, ja japanese, ko korean",
}
LANGUAGES = {
    code: Language(code, name, scripts)
    for scripts, entries in _BY_SCRIPT.items()
    for code, name in map(str.split, entries.split(","))
}
_BY_NAME = LANGUAGES | {language.name: language for language in LANGUAGES.values()}
#: The most common language of each script, which is the first one listed.
USUAL = {
    script: next(language for language in LANGUAGES.values() if script in language.scripts)
    for scripts in _BY_SCRIPT
    for script in scripts
}


def find_language(name: object) -> Language:
    """The language with this code or English name. A region, as in `pt-BR`, is ignored."""
    if isinstance(name, str):
        wanted = name.strip().lower().partition("-")[0]
        if wanted in _BY_NAME:
            return _BY_NAME[wanted]
    known = ", ".join(sorted(LANGUAGES))
    raise InputError(f"language must be auto or one of {known}; not {describe(name)}")


@cache
def built_in_stop_words(language: Language) -> frozenset[str]:
    code = "en" if language.code == "porter" else language.code
    path = Path(__file__).with_name("stopwords") / f"{code}.txt"
    return frozenset(path.read_text("utf-8").split() if path.exists() else ())
