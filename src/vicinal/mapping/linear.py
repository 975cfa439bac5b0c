"""What the linear mappings share as scikit-learn transformers."""

from copy import copy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from vicinal.distances import Distance, Objects
from vicinal.distances.vectors import check_width
from vicinal.errors import InputError
from vicinal.kernels.matrices import dense
from vicinal.kernels.rows import Rows
from vicinal.kernels.threads import row_slices, thread_count
from vicinal.kernels.types import F64, Floats
from vicinal.mapping.contract import Mapper, Mapping, as_input_error
from vicinal.mapping.products import Matrix, Panel, as_type, multiply
from vicinal.spread import Spread
from vicinal.store.arrays import ArrayFile, Arrays


class VectorMapping(Mapping):
    """Takes sparse or dense rows. Float32 stays float32, and all else becomes float64."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def collect(self, given: Any, distance: Distance) -> Objects:
        objects = distance.collect("vectors", given)
        if objects.items.ndim != 2 or objects.items.shape[1] >= 1 << 31:
            raise InputError(
                f"{type(self).__name__} takes a matrix of floats, not what {distance} does"
            )
        return objects

    def fitted_to(self, objects: Objects) -> F64:
        if not self.__sklearn_is_fitted__():
            self.fit(objects.items)
        return self.exact_mapper()(objects)

    def exact_mapper(self) -> Mapper:
        check_is_fitted(self)
        columns = self.components_.T.astype(float)
        columns = columns if sparse.issparse(columns) else np.ascontiguousarray(columns)

        def mapped(objects: Objects) -> F64:
            check_width(objects.items, columns.shape[0])
            out = np.empty((len(objects), columns.shape[1]))
            for rows in row_slices(len(objects)):
                out[rows] = dense(objects.items[rows] @ columns)
            return out

        return mapped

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


class LinearMapping(ClassNamePrefixFeaturesOutMixin, VectorMapping):  # type: ignore[misc]
    """Maps x to `components_ @ x`."""

    threads: int | None
    _panel: Panel

    @property
    def components_(self) -> Floats:
        """A row for each new coordinate."""
        return self._panel.matrix.T

    def transform(self, X: Any) -> Any:
        """An array; or for the partitions of a cluster, partitions of arrays."""
        if isinstance(X, Spread):
            check_is_fitted(self)
            return X.map(copy(self).set_params(threads=X.threads).transform)
        return self._map(as_matrix(self._checked(X)))

    def rounding(self, objects: Objects) -> F64:
        return np.asarray(abs(objects.items).sum(axis=1, dtype=float) * 2.0**-36).reshape(-1)

    def _map(self, matrix: Matrix) -> Floats:
        dtype, threads = matrix.dtype, thread_count(self.threads)
        mapped = multiply(as_type(matrix, self._panel.cells.dtype), self._panel, threads)
        return mapped.astype(dtype, copy=False)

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
