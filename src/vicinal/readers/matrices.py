"""NumPy's and SciPy's files of one matrix. Nothing in them is ever unpickled."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from vicinal.errors import SourceError, first_line

MATRIX_TYPES = (".npy", ".npz")


def read_matrix(path: Path, name: str | None = None) -> Any:
    """A stack of pictures, or of any other arrays, becomes a row for each."""
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            array = loaded if isinstance(loaded, np.ndarray) else _choose(path, loaded, name)
    except SourceError:
        raise
    except OSError as error:
        raise SourceError(path, None, error.strerror or first_line(error)) from None
    except Exception as error:  # NumPy and SciPy raise whatever their parsers meet
        reason = (
            "it holds Python objects, or is not NumPy's"
            if "pickle" in str(error)
            else first_line(error)
        )
        raise SourceError(path, None, f"it is no readable matrix: {reason}") from None
    if array.dtype.kind == "U" and array.ndim == 1:
        return array.tolist()
    if array.ndim < 2 or 0 in array.shape:
        raise SourceError(
            path, None, f"it must have a row for each object, not the shape {array.shape}"
        )
    return array if array.ndim == 2 else array.reshape(len(array), -1)


def _choose(path: Path, archive: Any, name: str | None) -> Any:
    if {"format", "shape", "data"} <= set(archive) and not name:
        from scipy import sparse

        return sparse.load_npz(path)
    arrays = {}
    for each in [name] if name in archive else [] if name else archive:
        with suppress(ValueError) if len(archive) > 1 and not name else nullcontext():  # of objects
            arrays[each] = np.asarray(archive[each])
    found = [array for array in arrays.values() if array.ndim > 1] or list(arrays.values())
    if len(found) != 1:
        raise SourceError(
            path, None, f"choose one of its arrays with --array: {', '.join(archive)}"
        )
    return found[0]
