"""Distances between objects of any kind, measured many at a time."""

from vicinal.distances.contract import Distance, Meter
from vicinal.distances.naming import Metric, as_distance
from vicinal.distances.objects import Objects
from vicinal.distances.vectors import Lp, QuadraticForm

__all__ = ["Distance", "Lp", "Meter", "Metric", "Objects", "QuadraticForm", "as_distance"]
