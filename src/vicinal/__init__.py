"""Vicinal: an embedded document search engine."""

from typing import TYPE_CHECKING

from vicinal.errors import VicinalError
from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.collection import Collection, Document, Hit, Hits, Passage

__version__ = "0.1.0"
__all__ = ["Collection", "Document", "Hit", "Hits", "Passage", "VicinalError"]

# The engine needs Numba, which `import vicinal` and `vicinal --help` should not wait for.
__getattr__ = lazy_names(__name__, dict.fromkeys(__all__, "collection"))
