"""What a classifier sees of a text: a bag of words, its LSI coordinates, or a model's vector."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from vicinal.errors import InputError, describe
from vicinal.features import Vectorizer
from vicinal.features.recipes import PRESETS
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.types import F32
from vicinal.neural.cards import Card
from vicinal.neural.fetching import ENCODERS, may_be_model
from vicinal.store.arrays import ArrayFile, Arrays

WORDS, LSI = "words", "lsi"

_MANY_TEXTS = 1000
_TEXTS_PER_DF = 50_000  # with fewer, even a term that only one text has adds to the accuracy
_MOST_DF = 0.8
_MOST_WEIGHTS = 1 << 26
_DIMENSIONS = 400


class Representation(NamedTuple):
    vectorizer: Vectorizer | None = None
    lsi: Any = None
    card: Card | None = None

    @classmethod
    def fit(
        cls, features: Any, language: str, texts: Sequence[str], classes: int, threads: int | None
    ) -> tuple["Representation", Any]:
        """With the texts' rows."""
        name = features.lower() if isinstance(features, str) else None
        if isinstance(features, Vectorizer):
            vectorizer = clone(features)
        elif name in PRESETS:
            vectorizer = Vectorizer(name, language=language)
        elif name in (WORDS, LSI):
            vectorizer = _pruned(language, len(texts), classes)
        else:
            made = cls(card=_card_of(features))
            return made, made.transform(texts, threads)
        rows = vectorizer.fit_transform(texts)
        if name != LSI:
            return cls(vectorizer), rows
        from vicinal import mapping

        lsi = mapping.LSI(min(_DIMENSIONS, *rows.shape), threads=threads)
        return cls(vectorizer, lsi), unit_rows(lsi.fit_transform(rows))

    def transform(self, texts: Sequence[str], threads: int | None) -> Any:
        if self.card:
            encoder = self.card.encoder("train the classifier again")
            rows = unit_rows(encoder.encode(texts, whole=True, threads=threads))
            rows[[not text.strip() for text in texts]] = 0
            return rows
        assert self.vectorizer
        rows = self.vectorizer.transform(texts)
        if self.lsi is None:
            return rows
        return (
            unit_rows(self.lsi.transform(rows)) if texts else np.empty((0, self.width), np.float32)
        )

    @property
    def width(self) -> int | None:
        """Of its rows, unless only loading a model would tell."""
        if self.lsi is not None:
            return int(self.lsi.n_components)
        return None if self.vectorizer is None else len(self.vectorizer.idf_)

    def by_term(self, weights: F32) -> tuple[Vectorizer, F32]:
        """A model's weights, as a row for each term."""
        if self.vectorizer is None:
            raise InputError("a classifier on a neural model's vectors has no terms")
        return self.vectorizer, weights if self.lsi is None else self.lsi.components_.T @ weights

    def state(self) -> tuple[Arrays, dict[str, Any]]:
        parts = {"vectorizer": self.vectorizer, "lsi": self.lsi}
        arrays = {name: part.packed() for name, part in parts.items() if part is not None}
        return arrays, {"encoder": self.card and self.card._asdict()}

    @classmethod
    def restored(cls, file: ArrayFile) -> "Representation":
        if file.notes["encoder"]:
            return cls(card=Card.from_json(file.notes["encoder"]))
        from vicinal import mapping

        lsi = mapping.LSI.from_file(file.inner("lsi")) if "lsi" in file else None
        return cls(Vectorizer.from_file(file.inner("vectorizer")), lsi)


def _pruned(language: str, texts: int, classes: int) -> Vectorizer:
    """Without both ends of Zipf's curve, where there are enough texts to spare them."""
    return Vectorizer(
        language=language,
        min_df=1 + texts // _TEXTS_PER_DF,
        max_df=_MOST_DF if texts >= _MANY_TEXTS else 1.0,
        max_features=_MOST_WEIGHTS // max(classes, 128),
    )


def _card_of(features: Any) -> Card:
    if not may_be_model(features):
        choices = ", ".join([WORDS, LSI, *ENCODERS, "a model's name or folder"])
        raise InputError(
            f"features must be {choices}, or a Vectorizer or its preset; not {describe(features)}"
        )
    from vicinal.neural import Encoder

    return Card.of(features if isinstance(features, Encoder) else Encoder(features))
