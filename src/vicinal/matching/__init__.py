"""Comparing texts with each other: given pairs, or all of them."""

from vicinal.matching.duplicates import Duplicate, find_duplicates
from vicinal.matching.pairs import Matcher, agreement

__all__ = ["Duplicate", "Matcher", "agreement", "find_duplicates"]
