"""The same work on a Dask cluster."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.cluster.cluster import Cluster
    from vicinal.cluster.partitions import Partitions

__all__ = ["Cluster", "Partitions"]

__getattr__ = lazy_names(__name__, {"Cluster": "cluster", "Partitions": "partitions"}, "cluster")
