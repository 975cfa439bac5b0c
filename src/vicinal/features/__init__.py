"""Texts to sparse vectors."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.features.vectorizer import Vectorizer

__all__ = ["Vectorizer"]

# The engine uses this package's plain parts, and should not wait for scikit-learn.
__getattr__ = lazy_names(__name__, {"Vectorizer": "vectorizer"})
