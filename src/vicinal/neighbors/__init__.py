"""Nearest neighbours. Every index keeps the contract of `Index`."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names
from vicinal.neighbors.contract import Index, Neighbors
from vicinal.neighbors.flat import Flat
from vicinal.neighbors.forest import Forest
from vicinal.neighbors.graph import Graph
from vicinal.neighbors.kdtree import KDTree

if TYPE_CHECKING:
    from vicinal.neighbors.filter_refine import FilterRefine

__all__ = ["FilterRefine", "Flat", "Forest", "Graph", "Index", "KDTree", "Neighbors"]

# The engine has no use for it, nor for the libraries behind its distances.
__getattr__ = lazy_names(__name__, {"FilterRefine": "filter_refine"})
