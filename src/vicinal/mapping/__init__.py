"""Vectors to fewer dimensions, and any objects to vectors."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.mapping.contract import Mapping
    from vicinal.mapping.fast_map import FastMap
    from vicinal.mapping.lsi import LSI
    from vicinal.mapping.metric_map import MetricMap
    from vicinal.mapping.pivots import PivotTable
    from vicinal.mapping.projections import CoordinateSelection, RandomProjection
    from vicinal.mapping.sparse_map import SparseMap

__all__ = [
    "LSI",
    "CoordinateSelection",
    "FastMap",
    "Mapping",
    "MetricMap",
    "PivotTable",
    "RandomProjection",
    "SparseMap",
]

# The engine uses this package's plain parts, and should not wait for scikit-learn.
__getattr__ = lazy_names(
    __name__,
    {
        "LSI": "lsi",
        "CoordinateSelection": "projections",
        "FastMap": "fast_map",
        "Mapping": "contract",
        "MetricMap": "metric_map",
        "PivotTable": "pivots",
        "RandomProjection": "projections",
        "SparseMap": "sparse_map",
    },
)
