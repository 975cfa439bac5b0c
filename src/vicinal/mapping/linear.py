"""What the linear mappings share as scikit-learn transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from vicinal.errors import InputError
from vicinal.kernels.rows import Rows
from vicinal.kernels.threads import thread_count
from vicinal.kernels.types import Floats
from vicinal.mapping.products import Matrix, Panel, as_type, multiply
from vicinal.store.arrays import ArrayFile, Arrays
from vicinal.store.objects import Saveable


class Mapping(TransformerMixin, BaseEstimator, Saveable):  # type: ignore[misc]
    """Takes sparse or dense rows. Float32 stays float32, and all else becomes float64."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """If fitting fails, the mapping stays as it was."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _checked(self, X: Any) -> Any:
        """Rows that suit the fitted mapping."""
        check_is_fitted(self)
        return self._validated(X, reset=False)

    def _validated(self, X: Any, reset: bool) -> Any:
        """A CSR matrix or an array, of finite floats, that kernels may trust."""
        with as_input_error():
            X = validate_data(
                self,
                X,
                reset=reset,
                accept_sparse="csr",
                dtype=[np.float64, np.float32],
                ensure_all_finite=False,
            )
            if sparse.issparse(X):
                X.check_format()
                if not X.has_canonical_format:
                    X = X.copy()
                    X.sum_duplicates()
        values = X.data if sparse.issparse(X) else X
        if values.size and not np.isfinite([values.min(), values.max()]).all():
            place = np.argwhere(~np.isfinite(values))[0][0]
            row = X.indptr.searchsorted(place, "right") - 1 if sparse.issparse(X) else place
            raise InputError(f"row {row} has NaN or infinity in it")
        return X

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return {}, {"features": self.n_features_in_, "names": names}

    def _restore(self, file: ArrayFile) -> None:
        self.n_features_in_ = int(file.notes["features"])
        if file.notes["names"] is not None:
            self.feature_names_in_ = np.array(file.notes["names"], object)


class LinearMapping(ClassNamePrefixFeaturesOutMixin, Mapping):  # type: ignore[misc]
    """Maps x to `components_ @ x`."""

    threads: int | None
    random_state: Any
    _panel: Panel

    @property
    def components_(self) -> Floats:
        """A row for each new coordinate."""
        return self._panel.matrix.T

    def transform(self, X: Any) -> Floats:
        return self._map(as_matrix(self._checked(X)))

    def _map(self, matrix: Matrix) -> Floats:
        dtype, threads = matrix.dtype, thread_count(self.threads)
        mapped = multiply(as_type(matrix, self._panel.cells.dtype), self._panel, threads)
        return mapped.astype(dtype, copy=False)

    def _seed(self) -> int:
        with as_input_error():
            return int(check_random_state(self.random_state).randint(1 << 31))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_panel")

    @property
    def _n_features_out(self) -> int:
        return self._panel.width

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        _, notes = super()._state()
        return {"columns": self._panel.matrix}, notes

    def _restore(self, file: ArrayFile) -> None:
        super()._restore(file)
        columns = file.floats("columns", 2)
        file.require(len(columns) == self.n_features_in_, "its components have a wrong length")
        self._panel = Panel.of(columns)


def as_matrix(checked: Any) -> Matrix:
    if not sparse.issparse(checked):
        return np.asarray(checked)
    if checked.shape[1] >= 1 << 31:
        raise InputError(f"there are {checked.shape[1]:,} features; the limit is {(1 << 31) - 1:,}")
    return Rows.of(checked)


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
