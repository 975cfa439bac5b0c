"""NumPy's and SciPy's files of one matrix. Nothing in them is ever unpickled."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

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
    except (ValueError, LookupError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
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
    if {"format", "shape", "data"} <= set(archive):
        from scipy import sparse

        return sparse.load_npz(path)
    names = (
        [name] if name else [each for each in archive if archive[each].ndim > 1] or list(archive)
    )
    if len(names) != 1 or names[0] not in archive:
        raise SourceError(
            path, None, f"choose one of its arrays with --array: {', '.join(archive)}"
        )
    return archive[names[0]]
