"""Objects as a distance keeps them, and as a file does."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from vicinal.errors import InputError
from vicinal.kernels.matrices import is_sparse
from vicinal.kernels.rows import Rows
from vicinal.store.arrays import ArrayFile, Arrays, prefixed
from vicinal.store.values import read_value, value_writer


class Objects:
    """`items` is a dense matrix, a CSR matrix, or a flat array of Python objects."""

    def __init__(self, items: Any) -> None:
        self.items = items

    @classmethod
    def of(cls, listed: Sequence[Any]) -> "Objects":
        return cls(np.fromiter(listed, object, len(listed)))

    def __len__(self) -> int:
        return int(self.items.shape[0])

    def __getitem__(self, rows: Any) -> "Objects":
        return Objects(self.items[rows])

    @cached_property
    def rows(self) -> Rows:
        """Of a CSR matrix. Its columns may be hashes, so they are not narrowed."""
        starts, columns = (
            part.astype(np.int64) for part in (self.items.indptr, self.items.indices)
        )
        return Rows(starts, columns, self.items.data.astype(float), self.items.shape[1])

    @cached_property
    def longest(self) -> int:
        """The most values in a row of a CSR matrix."""
        return int(np.diff(self.items.indptr).max(initial=0))

    def to_arrays(self, name: str) -> Arrays:
        parts: dict[str, Any]
        if is_sparse(items := self.items):
            starts, columns, values, width = self.rows
            parts = {
                "starts": starts,
                "columns": columns,
                "values": values,
                "width": np.array([width]),
            }
        elif items.dtype != object:
            parts = {"dense": items}
        else:
            listed = items.tolist()
            try:
                packed = value_writer()(listed)
                # Another type, such as a list for an array, could change what a distance gives.
                if [*map(type, read_value(packed))] != [*map(type, listed)]:
                    raise ValueError("they would come back as other types")
            except ValueError as error:
                raise InputError(f"these objects cannot be saved: {error}") from None
            parts = {"packed": np.frombuffer(packed, np.uint8)}
        return prefixed(name, parts)

    @classmethod
    def from_file(cls, file: ArrayFile, name: str) -> "Objects":
        if f"{name}.packed" in file:
            return cls.of(list(read_value(file.array(f"{name}.packed", np.uint8).tobytes())))
        if f"{name}.dense" in file:
            return cls(file.floats(f"{name}.dense", 2))
        from scipy import sparse

        starts, columns, (width,) = (
            file.array(f"{name}.{n}", np.int64) for n in ("starts", "columns", "width")
        )
        values = file.array(f"{name}.values", np.float64)
        matrix = sparse.csr_array((values, columns, starts), (len(starts) - 1, int(width)))
        matrix.check_format()
        return cls(matrix)
