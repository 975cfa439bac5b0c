"""Every setting of a vectorizer, and the presets that reproduce other people's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from vicinal.errors import InputError, describe, number, one_of, positive
from vicinal.features.weighting import IDF, SCALES, TF
from vicinal.kernels.weights import K1, B
from vicinal.text.runs import RUNS


@dataclass(frozen=True)
class Recipe:
    tokens: str | Callable[[str], Iterable[str]] = "stems"
    min_length: int = 1
    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None
    ranks_by_count: bool = False  # whether `max_features` goes by occurrences, not documents
    tf: str = "log"
    idf: str = "smooth"
    min_idf: float | None = None
    scale: str = "l2"
    k1: float = K1
    b: float = B
    dtype: str = "float32"

    def __post_init__(self) -> None:
        if not callable(self.tokens):
            one_of("tokens", self.tokens, ["stems", *RUNS])
        for name, allowed in (("tf", TF), ("idf", IDF), ("scale", SCALES)):
            one_of(name, getattr(self, name), allowed)
        one_of("dtype", self.dtype, ["float32", "float64"])
        positive("min_length", self.min_length)
        if self.max_features is not None:
            positive("max_features", self.max_features)
        if self.min_idf is not None:
            number("min_idf", self.min_idf)
        for name, limit in (("min_df", self.min_df), ("max_df", self.max_df)):
            if number(name, limit, 0) > 1 and not isinstance(limit, Integral):
                raise InputError(
                    f"{name} must be a count, or a share up to 1.0; not {describe(limit)}"
                )
        number("k1", self.k1, 0)
        number("b", self.b, 0, 1)

    def df_range(self, documents: int) -> tuple[float, float]:
        low, high = (
            x if isinstance(x, Integral) else x * documents for x in (self.min_df, self.max_df)
        )
        return low, high


_HSE = Recipe("letters", tf="share", idf="odds", scale="none", dtype="float64")
_SAMSUNG = Recipe("words", 4, 5, 0.8, 10**6, tf="share-of-known", idf="inverse", scale="min-max")

PRESETS = {
    "default": Recipe(),
    "sklearn": Recipe("words", 2, ranks_by_count=True, tf="count", dtype="float64"),
    "gensim": Recipe("gensim", 2, tf="count", idf="log2", dtype="float64"),
    "hse-tfidf": _HSE,
    "hse-bm25": replace(_HSE, tf="bm25"),
    "hse-bm25-cutoff": replace(_HSE, tf="bm25", min_idf=0.2),
    "samsung-bin": replace(_SAMSUNG, tf="binary", idf="none"),
    "samsung-tf": replace(_SAMSUNG, idf="none"),
    "samsung-idf": replace(_SAMSUNG, tf="binary"),
    "samsung-tfidf": _SAMSUNG,
}


def make_recipe(preset: str, **changes: Any) -> Recipe:
    """A preset, with those of the changes that are not `None`."""
    given = {name: value for name, value in changes.items() if value is not None}
    return replace(PRESETS[one_of("preset", preset, PRESETS)], **given)
