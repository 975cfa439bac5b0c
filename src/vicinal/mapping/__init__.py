"""Vectors to fewer dimensions."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.mapping.lsi import LSI
    from vicinal.mapping.projections import CoordinateSelection, RandomProjection

__all__ = ["LSI", "CoordinateSelection", "RandomProjection"]

# The engine uses this package's plain parts, and should not wait for scikit-learn.
__getattr__ = lazy_names(
    __name__,
    {"LSI": "lsi", "CoordinateSelection": "projections", "RandomProjection": "projections"},
)
