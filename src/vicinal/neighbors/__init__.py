"""Nearest neighbours. Every index keeps the contract of `Index`."""

from vicinal.neighbors.contract import Index, Neighbors
from vicinal.neighbors.flat import Flat
from vicinal.neighbors.forest import Forest
from vicinal.neighbors.graph import Graph
from vicinal.neighbors.kdtree import KDTree

__all__ = ["Flat", "Forest", "Graph", "Index", "KDTree", "Neighbors"]
