"""Words to stems or lemmas."""

import re
import threading

import Stemmer

from vicinal.errors import VicinalError
from vicinal.text.folding import normalise
from vicinal.text.languages import Language

# Snowball knows Czech endings only with their diacritics, which we have dropped so that words
# typed without them match. These are the endings that it would then miss.
_CZECH_ENDINGS = {
    "ach": "ách", "am": "ám", "atum": "atům", "eho": "ého", "emu": "ému", "ich": "ích",
    "iho": "ího", "im": "ím", "imi": "ími", "imu": "ímu", "um": "ům", "uv": "ův",
    "ych": "ých", "ym": "ým", "ymi": "ými",
}  # fmt: skip
_CZECH_ENDING = re.compile(f"(?:{'|'.join(_CZECH_ENDINGS)})$", re.MULTILINE)
# Snowball removes case endings only. These suffixes make verb forms and adjectives of a root.
_CZECH_SUFFIX = re.compile(r"(?<=...)(?:ova[lnt]|uj|[aie][ln]|[ie]t|n?ou?t|sk|n)$", re.MULTILINE)


class _Stemmers(threading.local):
    """A Snowball stemmer keeps state, so each thread has its own."""

    def __init__(self) -> None:
        self.by_name: dict[str, Stemmer.Stemmer | None] = {}

    def get(self, name: str) -> Stemmer.Stemmer | None:
        if name not in self.by_name:
            # No cache: each distinct word is stemmed once anyway.
            self.by_name[name] = Stemmer.Stemmer(name, 0) if name in Stemmer.algorithms() else None
        return self.by_name[name]


_STEMMERS = _Stemmers()


def stem(words: list[str], language: Language) -> list[str]:
    """The stem of each word, or the word itself where the language has no stemmer."""
    stemmer = _STEMMERS.get(language.name)
    if stemmer is None:
        return words
    if language.code != "cs":
        return list(stemmer.stemWords(words))
    restored = _CZECH_ENDING.sub(lambda ending: _CZECH_ENDINGS[ending[0]], "\n".join(words))
    stems = _CZECH_SUFFIX.sub("", "\n".join(stemmer.stemWords(restored.split("\n"))))
    # Endings soften k to c and h to z (matka, matce; Praha, Praze), so each pair counts as one.
    return f"{stems}\n".replace("c\n", "k\n").replace("z\n", "h\n").split("\n")[:-1]


def lemmatise(words: list[str], language: Language) -> list[str]:
    """The dictionary form of each word, or its stem where the language has no dictionary."""
    try:
        import simplemma
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
    except ImportError:
        raise VicinalError('lemmas need an extra: run pip install ".[lemmas]" in a clone') from None
    code = {"no": "nb", "sr": "hbs"}.get(language.code, language.code)
    if code not in SUPPORTED_LANGUAGES:
        return stem(words, language)
    return [normalise(simplemma.lemmatize(word, code)) for word in words]
