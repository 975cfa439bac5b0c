"""`Flat`: exact search that looks at every row."""

from typing import Any, Self

from vicinal.kernels.matrices import is_sparse
from vicinal.kernels.threads import thread_count
from vicinal.neighbors.contract import Index, Request, checked_rows
from vicinal.neighbors.dense_scan import DenseScan
from vicinal.neighbors.sparse_scan import SparseScan
from vicinal.store.arrays import ArrayFile, Arrays


class Flat(Index):
    """Exact, for dense or sparse rows of any dimension.

    >>> index = Flat.build([[0, 0], [3, 4], [1, 0]])
    >>> index.search([0, 0], k=2)
    Neighbors(ids=array([0, 2]), distances=array([0., 1.], dtype=float32))
    """

    _scan: DenseScan | SparseScan

    @classmethod
    def build(cls, vectors: Any, metric: str = "euclidean", *, threads: int | None = None) -> Self:
        """From a matrix, with a row for each vector."""
        matrix = checked_rows(vectors)
        index = cls(metric, *matrix.shape)
        if is_sparse(matrix):
            index._scan = SparseScan.of(matrix, index._metric)
        else:
            index._scan = DenseScan.of(matrix, index._metric, thread_count(threads))
        return index

    def _fill(self, request: Request) -> None:
        self._scan.fill(request, self._metric)

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        return self._scan.to_arrays(), {"is_sparse": isinstance(self._scan, SparseScan)}

    def _restore(self, file: ArrayFile) -> None:
        kind = SparseScan if file.notes["is_sparse"] else DenseScan
        self._scan = kind.from_file(file, self._size, self.dimensions, self._metric)
