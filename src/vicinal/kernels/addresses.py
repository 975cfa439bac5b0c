"""A way to hand a kernel the arrays of any number of segments as one argument."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vicinal.kernels.types import I64


def address_table(rows: Iterable[Sequence[NDArray[Any]]], width: int) -> I64:
    """Address and size of each array, row by row, for `machine.array_at`.

    The table does not keep the arrays alive; whoever holds it must.
    """
    cells = [(array.ctypes.data, len(array)) for row in rows for array in row]
    return np.array(cells, np.int64).reshape(-1, 2 * width)
