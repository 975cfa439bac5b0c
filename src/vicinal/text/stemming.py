"""Words to stems or lemmas."""

import re
import threading
from collections.abc import Callable
from functools import partial

import Stemmer

from vicinal.installation import require_extra
from vicinal.text.folding import normalise
from vicinal.text.languages import Language

# Snowball knows Czech endings only with their diacritics, which we have dropped so that words
# typed without them match. These are the endings that it would then miss.
_CZECH_ENDINGS = {
    "ach": "ách", "am": "ám", "atum": "atům", "eho": "ého", "emu": "ému", "ich": "ích",
    "iho": "ího", "im": "ím", "imi": "ími", "imu": "ímu", "um": "ům", "uv": "ův",
    "ych": "ých", "ym": "ým", "ymi": "ými",
}  # fmt: skip
# These two are matched in the lines read backwards, where a newline marks each place to try.
_BACKWARD_ENDINGS = {f"\n{bare[::-1]}": f"\n{full[::-1]}" for bare, full in _CZECH_ENDINGS.items()}
_CZECH_ENDING = re.compile("|".join(sorted(_BACKWARD_ENDINGS, key=len, reverse=True)))
# Snowball removes case endings only. These make verb forms and adjectives of a root of three
# letters or more: -oval, -ovan, -ovat, -uj, -al, -en, -it, -nout, -sk, -n and their like.
_CZECH_SUFFIX = re.compile(r"\n(?:[lnt]avo|ju|[ln][aie]|t[ie]|tu?on?|ks|n)(?=...)")


#: Gives the term of each word, both in UTF-8, which is what Snowball works in.
ToTerms = Callable[[list[bytes]], list[bytes]]


class _Snowball(threading.local):
    """A Snowball stemmer keeps state, so each thread has its own."""

    def __init__(self, name: str) -> None:
        self._stem: ToTerms = Stemmer.Stemmer(name, 0).stemWords  # no cache: words come once

    def __call__(self, words: list[bytes]) -> list[bytes]:
        return self._stem(words)


def stemmer(language: Language) -> ToTerms | None:
    if language.name not in Stemmer.algorithms():
        return None
    snowball = _Snowball(language.name)
    return partial(_stem_czech, snowball) if language.code == "cs" else snowball


def lemmatiser(language: Language) -> ToTerms | None:
    """Gives dictionary forms, or stems where the language has no dictionary."""
    require_extra("lemmas", "finding lemmas")
    import simplemma
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code = {"no": "nb", "sr": "hbs"}.get(language.code, language.code)
    if code not in SUPPORTED_LANGUAGES:
        return stemmer(language)
    return lambda words: [normalise(simplemma.lemmatize(w.decode(), code)).encode() for w in words]


def _stem_czech(snowball: ToTerms, words: list[bytes]) -> list[bytes]:
    backwards = b"\n".join([*words, b""]).decode()[::-1]
    restored = _CZECH_ENDING.sub(lambda ending: _BACKWARD_ENDINGS[ending[0]], backwards)[:0:-1]
    backwards = b"\n".join([*snowball(restored.encode().split(b"\n")), b""]).decode()[::-1]
    stems = _CZECH_SUFFIX.sub("\n", backwards)[::-1]
    # Endings soften k to c and h to z (matka, matce; Praha, Praze), so each pair counts as one.
    return stems.replace("c\n", "k\n").replace("z\n", "h\n").encode().split(b"\n")[:-1]
