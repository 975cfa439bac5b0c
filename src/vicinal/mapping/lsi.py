"""`LSI`: latent semantic indexing, which is the truncated SVD of uncentred rows."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator, eigsh
from sklearn.utils.validation import check_array, check_is_fitted

from vicinal.distances import Distance, Lp
from vicinal.errors import InputError, describe, number, one_of, positive
from vicinal.kernels.threads import thread_count
from vicinal.kernels.types import Floats
from vicinal.mapping.contract import as_input_error
from vicinal.mapping.linear import LinearMapping, as_matrix
from vicinal.mapping.products import Matrix, Panel, as_type, column_squares, multiply, parts_of
from vicinal.mapping.svd import PASSES, Factors, Solver
from vicinal.mapping.topics import Topic, topics_of
from vicinal.spread import Spread
from vicinal.store.arrays import ArrayFile, Arrays

SOLVERS = ("randomized", "lanczos", "multi-pass", "one-pass")

_FEWEST_MERGED = 64  # factors. Each merge drops the rest, and few cost little.


class LSI(LinearMapping):
    """Maps rows onto the `n_components` leading right singular vectors of those it was fitted to.

    >>> lsi = LSI(2).fit([[3, 0, 0], [0, 2, 0], [0, 0, 1]])
    >>> lsi.singular_values_, lsi.transform([[1, 1, 1]])
    (array([3., 2.]), array([[1., 1.]]))

    There are always `n_components` coordinates; those beyond the matrix's rank are zero.

    | `solver` | `fit` takes | It is |
    | --- | --- | --- |
    | `"randomized"` | a matrix | the fastest; `n_passes` trades time for accuracy |
    | `"lanczos"` | a matrix | exact to rounding, by ARPACK |
    | `"multi-pass"` | also matrices that can be iterated again | `"randomized"`, out of memory |
    | `"one-pass"` | also any iterable of matrices | `partial_fit` on each |

    `partial_fit` works after any of them. It takes `chunk_size` rows at a time, and before each
    chunk it multiplies what it has by `decay`. `fit` also takes the partitions of a cluster.
    """

    contractive_under = "the Euclidean distance"  # as it is an orthogonal projection

    def __init__(
        self,
        n_components: int = 200,
        *,
        solver: str = "randomized",
        n_passes: int = PASSES,
        chunk_size: int = 20_000,
        decay: float = 1.0,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.n_components, self.solver, self.n_passes = n_components, solver, n_passes
        self.chunk_size, self.decay = chunk_size, decay
        self.random_state, self.threads = random_state, threads

    def fit(self, X: Any, y: object = None) -> Self:
        """To a matrix, a stream of matrices, or the partitions of a cluster."""
        with self._fitting():
            return self._keep(self._solve(self._solver(), X))

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """`fit`, and then `transform`."""
        if _is_stream(X) and not isinstance(X, Spread):
            raise InputError(
                "a stream is too long to map at once: fit it, then transform each chunk"
            )
        return self.fit(X).transform(X)

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Take in more rows, in memory that does not depend on how many came before."""
        solver, old = self._solver(), self._factors() if self.__sklearn_is_fitted__() else None
        with self._fitting():
            matrix = as_matrix(self._validated(X, reset=old is None))
            return self._keep(solver.fold_in(self.chunk_size, self.decay, old, [matrix]))

    def merge(self, other: "LSI") -> Self:
        """Take in what another model was fitted to, as if it came after this one's rows."""
        if not isinstance(other, LSI):
            raise InputError(f"only an LSI can be merged, not {describe(other)}")
        old, new = self._factors(), other._factors()
        ours, theirs = (list(getattr(model, "feature_names_in_", ())) for model in (self, other))
        if ours != theirs:
            raise InputError("the two models' features differ in their names or their order")
        return self._keep(self._solver().merge(old, new, self.decay))

    def inverse_transform(self, X: Any) -> Floats:
        """The rows, rebuilt from their coordinates."""
        check_is_fitted(self)
        with as_input_error():
            coordinates = check_array(X, dtype=[np.float64, np.float32])
        if coordinates.shape[1] != self._panel.width:
            raise InputError(
                f"a row has {coordinates.shape[1]} coordinates, not {self._panel.width}"
            )
        return np.asarray(coordinates @ self.components_)

    def reconstruction_error(self, X: Any) -> float:
        """The Frobenius norm of what mapping these rows and rebuilding them loses."""
        matrix = as_type(as_matrix(self._checked(X)), np.dtype(float))
        basis = np.asarray(self.components_, float)
        exact, overlap = Panel.of(basis.T), 2 * np.eye(len(basis)) - basis @ basis.T
        mapped = (multiply(part, exact, 1) for part in parts_of(matrix))
        kept = sum(float(np.vdot(part @ overlap, part)) for part in mapped)
        return float(max(column_squares(matrix).sum() - kept, 0) ** 0.5)

    def topics(self, terms: Iterable[str], n_topics: int = 10, n_terms: int = 10) -> list[Topic]:
        """The leading components, each as its heaviest terms. `terms` names the features."""
        factors = self._factors()
        names = sorted(terms, key=terms.__getitem__) if isinstance(terms, dict) else list(terms)
        if len(names) != len(factors.vectors):
            raise InputError(f"there are {len(names)} terms for {len(factors.vectors)} features")
        return topics_of(factors.values, factors.vectors, names.__getitem__, n_topics, n_terms)

    def stretch(self) -> float:
        basis = np.asarray(self.components_, float)
        return float(max(np.linalg.eigvalsh(basis @ basis.T)[-1], 1) ** 0.5)

    def _contracts(self, distance: Distance) -> bool:
        return distance == Lp(2)

    def _solver(self) -> Solver:
        one_of("solver", self.solver, SOLVERS)
        positive("chunk_size", self.chunk_size)
        number("decay", self.decay, 0, 1)
        k = positive("n_components", self.n_components)
        passes = positive("n_passes", self.n_passes, 2)
        return Solver(k, passes, self._seed(), thread_count(self.threads))

    def _solve(self, solver: Solver, X: Any) -> Factors:
        if isinstance(X, Spread):
            return self._solve_spread(solver._replace(threads=X.threads or solver.threads), X)
        if not _is_stream(X):
            X = [X]
        elif self.solver not in ("multi-pass", "one-pass"):
            raise InputError('a stream of matrices needs solver="multi-pass" or "one-pass"')
        elif self.solver == "multi-pass" and isinstance(X, Iterator):
            raise InputError('an iterator can be read only once: use solver="one-pass", or a list')
        chunks = _Chunks(self, X)
        if self.solver == "one-pass":
            return solver.fold_in(self.chunk_size, self.decay, None, chunks)
        if self.solver == "lanczos":
            return _lanczos(solver, self._validated(X[0], reset=True))
        is_held = isinstance(X, list) and len(X) == 1
        return solver.solve(list(chunks) if is_held else chunks)

    def _solve_spread(self, solver: Solver, X: Spread[Any]) -> Factors:
        if self.solver == "lanczos" or self.decay != 1:
            raise InputError('on a cluster, the solver cannot be "lanczos", and decay must be 1')
        chunks = X.flat_map(_checked_alone)
        if self.solver == "one-pass":
            wide = solver._replace(k=max(solver.k, _FEWEST_MERGED))
            values, vectors = chunks.fold(
                partial(wide.fold_in, self.chunk_size, 1, None), wide.merge
            )
            factors = Factors(values[: solver.k], vectors[:, : solver.k])
        else:
            factors = solver.solve(chunks.held())
        self.n_features_in_ = len(factors.vectors)
        self.__dict__.pop("feature_names_in_", None)
        return factors

    def _factors(self) -> Factors:
        check_is_fitted(self)
        rank = np.count_nonzero(self.singular_values_)
        return Factors(self.singular_values_[:rank], self._panel.matrix[:, :rank])

    def _keep(self, factors: Factors) -> Self:
        self._panel = Panel.of(factors.with_fixed_signs().vectors, self.n_components)
        self.singular_values_ = np.pad(factors.values, (0, self.n_components - len(factors.values)))
        return self

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        arrays, notes = super()._state()
        return {**arrays, "values": self.singular_values_}, notes

    def _restore(self, file: ArrayFile) -> None:
        super()._restore(file)
        self.singular_values_ = file.array("values", np.float64)
        file.require(len(self.singular_values_) == self._panel.width, "it lacks singular values")


class _Chunks:
    """A stream's matrices: checked, all of the first one's type, and alike on every pass."""

    def __init__(self, lsi: LSI, stream: Iterable[Any]) -> None:
        self._lsi, self._stream = lsi, stream
        self._dtype: np.dtype[Any] | None = None
        self._rows: int | None = None

    def __iter__(self) -> Iterator[Matrix]:
        rows = 0
        for chunk in self._stream:
            try:
                matrix = as_matrix(self._lsi._validated(chunk, reset=self._dtype is None))
            except InputError as error:
                raise InputError(
                    f"in the chunk from row {rows}: " * (rows > 0) + str(error)
                ) from None
            self._dtype = matrix.dtype if self._dtype is None else self._dtype
            rows += matrix.shape[0]
            yield as_type(matrix, self._dtype)
        if self._rows not in (None, rows):
            raise InputError(f"the stream gave {self._rows} rows, and then {rows}")
        self._rows = rows


def _checked_alone(chunk: Any) -> list[Matrix]:
    is_empty = getattr(chunk, "shape", (1,))[0] == 0  # as a filter may leave a partition
    return [] if is_empty else [as_matrix(LSI()._validated(chunk, reset=True))]


def _is_stream(X: object) -> bool:
    if isinstance(X, list | tuple):
        return len(X) > 0 and getattr(X[0], "ndim", 0) == 2
    is_matrix = sparse.issparse(X) or hasattr(X, "__array__")
    return isinstance(X, Iterable) and not is_matrix and not isinstance(X, str | bytes)


def _lanczos(solver: Solver, X: Any) -> Factors:
    """ARPACK's vectors, put through our last steps, which mind the rank and small values."""
    start, largest = None, float(max(X.max(), -X.min()))
    # ARPACK needs room beyond k, and on a small matrix our basis spans every row anyway.
    if min(X.shape) > solver.k + 1 and largest > 0:
        matrix = aslinearoperator(X) * X.dtype.type(1 / largest)
        is_tall = X.shape[0] >= X.shape[1]
        gram = matrix.T @ matrix if is_tall else matrix @ matrix.T
        _, vectors = eigsh(gram, solver.k, rng=solver.seed)
        start = vectors if is_tall else matrix.T @ vectors
    return solver._replace(passes=3).solve([as_matrix(X)], start)
