"""`TextClassifier`: a scikit-learn classifier of raw texts."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from vicinal.classify.labels import class_array, class_weights, number_labels
from vicinal.classify.representing import WORDS, Representation
from vicinal.classify.softmax import Linear, fit_softmax
from vicinal.errors import InputError, describe, number, positive, strings
from vicinal.kernels.types import F32, F64
from vicinal.store.arrays import ArrayFile, Arrays
from vicinal.store.objects import Saveable


class Term(NamedTuple):
    term: str
    weight: float


class TextClassifier(ClassifierMixin, BaseEstimator, Saveable):  # type: ignore[misc]
    """A linear softmax model, whose probabilities are calibrated on held-out texts.

    >>> texts = ["Owls hunt mice", "An owl hoots", "Bread rises", "Bake the bread"]
    >>> model = TextClassifier().fit(texts, ["birds", "birds", "food", "food"])
    >>> model.predict(["a hunting owl"]).tolist(), model.top_terms(1)["food"][0].term
    (['birds'], 'bread')

    `features` is "words", "lsi", a neural model, or a `Vectorizer` or its preset. `class_weight` is
    "balanced" or a dict. `validation` is the share of the texts that decides when to stop.
    """

    def __init__(
        self,
        features: Any = WORDS,
        *,
        language: str = "auto",
        class_weight: str | Mapping[Any, float] | None = None,
        validation: float = 0.1,
        max_epochs: int = 100,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.features, self.language, self.class_weight = features, language, class_weight
        self.validation, self.max_epochs = validation, max_epochs
        self.random_state, self.threads = random_state, threads

    def fit(self, X: Iterable[str], y: Iterable[Any]) -> Self:
        """If it fails, the classifier stays as it was."""
        texts, share = strings("texts", X), number("validation", self.validation, 0, 0.5)
        most, (classes, numbers) = (
            positive("max_epochs", self.max_epochs),
            number_labels(y, len(texts)),
        )
        weights = class_weights(self.class_weight, classes, numbers)
        random = np.random.default_rng(check_random_state(self.random_state).randint(1 << 31))
        made, rows = Representation.fit(
            self.features, self.language, texts, len(classes), self.threads
        )
        fitted = fit_softmax(rows, numbers, weights, share, most, random)
        self._linear, self.n_iter_, self.validation_accuracy_ = fitted
        self._representation, self.classes_ = made, classes
        self._priors = np.log(np.bincount(numbers) * weights).astype(np.float32)
        return self

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """The likeliest label of each text."""
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Iterable[str]) -> F64:
        """A column for each of `classes_`."""
        return np.asarray(softmax(self._scores(X).astype(float), axis=1))

    def decision_function(self, X: Iterable[str]) -> F32:
        """Logits; with two classes, only those of the second against the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def top_terms(self, n: int = 10) -> dict[Any, list[Term]]:
        """For each class, the terms that speak most for it: heavy ones that many texts have."""
        check_is_fitted(self)
        vectorizer, weights = self._representation.by_term(self._linear.weights)
        names, spread = vectorizer.get_feature_names_out(), vectorizer.df_**0.2
        return {
            c: _heaviest(names, weights[:, i], n, spread)
            for i, c in enumerate(self.classes_.tolist())
        }

    def explain(self, text: str, label: Any = None, n: int = 10) -> list[Term]:
        """The terms of a text that speak most for a label: by default, for the predicted one."""
        label, classes = self.predict([text])[0] if label is None else label, self.classes_.tolist()
        if label not in classes:
            raise InputError(f"there is no class {describe(label)}")
        vectorizer, weights = self._representation.by_term(
            self._linear.weights[:, [classes.index(label)]]
        )
        row = vectorizer.transform([text])
        return _heaviest(vectorizer.terms_at(row.indices), row.data * weights[row.indices, 0], n)

    @property
    def has_terms(self) -> bool:
        """Whether it can `explain`, which a neural model cannot."""
        return self._representation.vectorizer is not None

    @property
    def coef_(self) -> F32:
        """A row for each class. Each column sums to zero."""
        return self._linear.weights.T

    @property
    def intercept_(self) -> F32:
        """The bias of each class."""
        return self._linear.bias

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _scores(self, texts: Iterable[str]) -> F32:
        check_is_fitted(self)
        rows = self._representation.transform(strings("texts", texts), self.threads)
        scores = self._linear.scores(rows)
        is_blank = np.diff(rows.indptr) == 0 if issparse(rows) else ~rows.any(axis=1)
        scores[is_blank] = self._priors  # no text that it was trained on was like these
        return scores

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        check_is_fitted(self)
        (arrays, notes), (_, _, card) = self._representation.state(), self._representation
        weights = self.class_weight
        settings = {  # JSON would make every key a string
            "features": card.name
            if card
            else self.features
            if isinstance(self.features, str)
            else None,
            "class_weight": list(weights.items()) if isinstance(weights, Mapping) else weights,
        }
        facts = {
            "classes": self.classes_,
            "epochs": self.n_iter_,
            "accuracy": self.validation_accuracy_,
        }
        arrays = {**arrays, **self._linear._asdict(), "priors": self._priors}
        return arrays, notes | facts | {"settings": settings}

    def _restore(self, file: ArrayFile) -> None:
        self._representation = made = Representation.restored(file)
        self._linear = Linear(file.array("weights", np.float32, 2), file.array("bias", np.float32))
        self.classes_, (width, count) = (
            class_array(file.notes["classes"]),
            self._linear.weights.shape,
        )
        is_sound = made.width in (None, width) and count == len(self.classes_) == len(
            self._linear.bias
        )
        self._priors = file.array("priors", np.float32)
        file.require(is_sound and len(self._priors) == count, "its parts differ in length")
        self.n_iter_, self.validation_accuracy_ = file.notes["epochs"], file.notes["accuracy"]
        self.features = self.features or clone(made.vectorizer)
        if isinstance(pairs := file.notes["settings"]["class_weight"], list):
            self.class_weight = dict(pairs)


def _heaviest(names: Any, weights: F32, n: int, spread: Any = 1) -> list[Term]:
    order = np.argsort(-weights * spread, stable=True)[: positive("n", n)]
    return [Term(names[i], float(weights[i])) for i in order if weights[i] > 0]
