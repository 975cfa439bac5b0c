"""`Vectorizer`: texts to weighted sparse vectors, as a scikit-learn transformer."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from vicinal.errors import DocumentError, InputError, describe, number, positive
from vicinal.features.census import Census, Counted, take_census, take_spread_census
from vicinal.features.counting import IGNORED, count_terms
from vicinal.features.recipes import Recipe, make_recipe
from vicinal.features.tokenising import Tokeniser, checked_documents
from vicinal.features.weighting import IDF, Weighting
from vicinal.kernels.hashing import StringSet, find_strings, number_strings
from vicinal.kernels.rows import Rows, stack
from vicinal.kernels.strings import pack
from vicinal.kernels.types import I64, U32, Floats
from vicinal.lazy import Repeatable
from vicinal.spread import Spread
from vicinal.store.arrays import ArrayFile, Arrays, prefixed
from vicinal.store.objects import Saveable
from vicinal.text.analyzer import Analyzer
from vicinal.utf8 import decode, encode

Documents = Iterable[str] | Iterable[Iterable[str]]

_MIN_MAX_MARGIN = 1e-6


class Vectorizer(TransformerMixin, BaseEstimator, Saveable, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Turns texts, or lists of tokens, into a CSR matrix whose columns are terms in order.

    >>> vectorizer = Vectorizer()
    >>> matrix = vectorizer.fit_transform(["The owls hunt", "An owl sleeps"])
    >>> vectorizer.get_feature_names_out().tolist(), matrix.shape
    (['hunt', 'owl', 'sleep'], (2, 3))

    `preset` gives every setting a value, and each one that is not `None` overrides it. The toolkit
    guide lists them.
    """

    def __init__(
        self,
        preset: str = "default",
        *,
        tokens: str | Callable[[str], Iterable[str]] | None = None,
        language: str = "auto",
        lemmas: bool = False,
        stop_words: str | Iterable[str] | None = None,
        min_length: int | None = None,
        min_df: float | None = None,
        max_df: float | None = None,
        max_features: int | None = None,
        tf: str | None = None,
        idf: str | None = None,
        min_idf: float | None = None,
        scale: str | None = None,
        k1: float | None = None,
        b: float | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.preset, self.tokens, self.language, self.lemmas = preset, tokens, language, lemmas
        self.stop_words, self.min_length = stop_words, min_length
        self.min_df, self.max_df, self.max_features = min_df, max_df, max_features
        self.tf, self.idf, self.min_idf, self.scale = tf, idf, min_idf, scale
        self.k1, self.b, self.dtype = k1, b, dtype

    def fit(self, documents: Documents, y: object = None) -> Self:
        """Learn the vocabulary and weights in one pass. Only min-max scaling keeps the corpus."""
        self._fit(documents, is_wanted=False)
        return self

    def fit_transform(self, documents: Documents, y: object = None) -> Any:
        """`fit` and `transform`, in one pass."""
        parts = self._fit(documents, is_wanted=True)
        return self.transform(documents) if isinstance(documents, Spread) else self._matrix(parts)

    def with_weights(self, idf: Mapping[str, float]) -> Self:
        """In place of fitting, take the terms, in the order of their columns, and their IDF."""
        recipe, weights = self._make_recipe(), [number("an IDF", value) for value in idf.values()]
        if recipe.tf == "bm25" or recipe.scale == "min-max" or not idf:
            raise InputError("weights alone suit neither BM25 nor min-max, and there must be some")
        _, terms = number_strings(pack(list(map(encode, idf))).spans)
        self._keep(recipe, self._make_analyzer(), terms, np.array(weights), 1)
        self.df_, self.n_documents_ = np.zeros(len(idf), np.int64), 0
        return self

    def transform(self, documents: Documents) -> Any:
        """A CSR matrix; or for the partitions of a cluster, partitions of such matrices."""
        check_is_fitted(self)
        if isinstance(documents, Spread):
            return documents.map(copy(self).transform)
        parts = []
        for batch in Tokeniser(self._recipe, self.analyzer_).batches(documents):
            columns = np.where(
                batch.is_kept, find_strings(self._terms, batch.terms.strings), IGNORED
            )
            parts.append(self._weigh(batch.tokens, batch.bounds, columns))
        return self._matrix(parts)

    def stream(self, documents: Documents, chunk_size: int = 20_000) -> Iterable[sparse.csr_matrix]:
        """The vectors as a matrix for each chunk. It can be iterated again if `documents` can."""
        positive("chunk_size", chunk_size)
        checked_documents(documents)

        def chunks() -> Iterator[sparse.csr_matrix]:
            remaining: Iterator[Any] = iter(documents)
            done = 0
            while chunk := list(islice(remaining, chunk_size)):
                try:
                    yield self.transform(chunk)
                except DocumentError as error:
                    raise DocumentError(done + error.number, error.reason) from None
                done += len(chunk)

        return chunks() if isinstance(documents, Iterator) else Repeatable(chunks)

    def inverse_transform(self, vectors: Any) -> list[list[str]]:
        """For each vector, the terms that have a weight in it, in the order of the columns."""
        names = self.get_feature_names_out()
        matrix = sparse.csr_matrix(vectors, copy=True)
        if matrix.shape[1] != len(names):
            raise InputError(
                f"a vector has {matrix.shape[1]} values, and there are {len(names)} terms"
            )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return [row.tolist() for row in np.split(names[matrix.indices], matrix.indptr[1:])[:-1]]

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The term of each column."""
        check_is_fitted(self)
        return self._names.copy()

    def terms_at(self, columns: Iterable[int]) -> list[str]:
        """Only these, which is quicker than `get_feature_names_out`."""
        return [decode(self._terms.strings.at(column)) for column in columns]

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term."""
        return {term: column for column, term in enumerate(self.get_feature_names_out())}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    @cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array(list(map(decode, self._terms.strings.to_list())), object)

    def _fit(self, documents: Documents, is_wanted: bool) -> list[Rows]:
        recipe, analyzer, kept = self._make_recipe(), self._make_analyzer(), list[Counted]()
        is_min_max = recipe.scale == "min-max"
        if isinstance(documents, Spread):
            self._learn(recipe, take_spread_census(recipe, analyzer, documents))
            if is_min_max:
                self._fit_min_max(self.transform(documents).map(_extent_of))
            return []
        census = take_census(recipe, analyzer, documents, kept if is_wanted or is_min_max else None)
        columns = np.append(self._learn(recipe, census), IGNORED)
        parts = [self._weigh(tokens, bounds, columns[numbers]) for tokens, bounds, numbers in kept]
        if is_min_max:
            self._fit_min_max(_extent(part.values) for part in parts)
            for part in parts:
                part.values[:] = (part.values - self._fitted["low"]) / self._fitted["span"]
        return parts

    def _learn(self, recipe: Recipe, census: Census) -> I64:
        """Returns the column of each term of the census."""
        tally, count, analyzer, _ = census
        ranking = tally.occurrences if recipe.ranks_by_count else tally.df
        terms, df, columns = tally.vocabulary(*recipe.df_range(count), recipe.max_features, ranking)
        if not len(df):
            cause = (
                "min_df and max_df leave none"
                if len(tally.df)
                else "they have only stop words, or no words"
            )
            raise InputError(f"{count:,} documents give no terms: {cause}")
        idf = IDF[recipe.idf](df.astype(np.float64), count)
        if recipe.min_idf is not None:
            idf[idf < recipe.min_idf] = 0
        if recipe.scale == "min-max" and idf.min() < 0:
            raise InputError('scale="min-max" takes no negative weights; set min_idf=0')
        self._keep(recipe, analyzer, terms, idf, int(tally.occurrences.sum()) / count)
        self.df_, self.n_documents_ = df, count
        return columns

    def _keep(
        self, recipe: Recipe, analyzer: Analyzer, terms: StringSet, idf: Floats, mean_length: float
    ) -> None:
        self._recipe, self._terms, self.idf_ = recipe, terms, idf
        self.analyzer_ = analyzer.choosing({}, analyzer.undecided)
        self._fitted = {"mean_length": mean_length, "low": 0.0, "span": 1.0}
        for stale in ("vocabulary_", "_names"):
            self.__dict__.pop(stale, None)

    def _fit_min_max(self, extents: Iterable[tuple[int, float, float]]) -> None:
        sizes, lows, highs = zip(*extents, strict=True)
        low = min(lows) if sum(sizes) == self.n_documents_ * len(self.df_) else 0.0
        span = float(np.array(max(highs), self._recipe.dtype) - low) + _MIN_MAX_MARGIN
        self._fitted = self._fitted | {"low": low, "span": span}

    def _weigh(self, tokens: U32, bounds: U32, columns: I64) -> Rows:
        recipe = self._recipe
        weighting = Weighting(
            recipe.tf, self.idf_, recipe.scale, recipe.k1, recipe.b, **self._fitted
        )
        return weighting.apply(*count_terms(tokens, bounds, columns, len(self.df_), recipe.dtype))

    def _matrix(self, parts: list[Rows]) -> sparse.csr_matrix:
        starts, columns, values, width = stack(parts, len(self.df_), self._recipe.dtype)
        matrix = sparse.csr_matrix((values, columns, starts), (len(starts) - 1, width))
        matrix.has_canonical_format = True
        if not values.all():
            matrix.eliminate_zeros()
        return matrix

    def _make_recipe(self) -> Recipe:
        settings = self.get_params(deep=False)
        for name in ("language", "lemmas", "stop_words"):
            del settings[name]
        try:
            settings["dtype"] = None if self.dtype is None else np.dtype(self.dtype).name
        except TypeError:
            raise InputError(
                f"dtype must be float32 or float64, not {describe(self.dtype)}"
            ) from None
        return make_recipe(**settings)

    def _make_analyzer(self) -> Analyzer:
        stop_words = self.stop_words
        if isinstance(stop_words, str) and stop_words == "english":
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            stop_words = ENGLISH_STOP_WORDS
        return Analyzer(self.language, stop_words=stop_words, lemmas=self.lemmas)

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        check_is_fitted(self)
        arrays = {"df": self.df_, "idf": self.idf_, **prefixed("terms", self._terms._asdict())}
        notes = {"analyzer": self.analyzer_.to_json(), "documents": self.n_documents_}
        return arrays, notes | {"recipe": vars(self._recipe), "fitted": self._fitted}

    def _restore(self, file: ArrayFile) -> None:
        self._recipe, self._terms = Recipe(**file.notes["recipe"]), file.string_set("terms")
        self._fitted = {
            name: float(file.notes["fitted"][name]) for name in ("mean_length", "low", "span")
        }
        self.analyzer_ = Analyzer.from_json(file.notes["analyzer"])
        self.df_, self.idf_ = file.array("df", np.int64), file.floats("idf", 1)
        self.n_documents_ = int(file.notes["documents"])
        file.require(
            len(self.df_) == len(self.idf_) == self._terms.strings.size, "it lacks weights"
        )


def _extent(values: Floats) -> tuple[int, float, float]:
    """How many there are, the least and the greatest."""
    return len(values), float(values.min(initial=np.inf)), float(values.max(initial=0))


def _extent_of(matrix: sparse.csr_matrix) -> tuple[int, float, float]:
    return _extent(matrix.data)
