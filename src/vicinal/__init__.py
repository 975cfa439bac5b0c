"""Vicinal: an embedded document search engine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vicinal.errors import VicinalError

if TYPE_CHECKING:
    from vicinal.collection import Collection, Document, Hit, Hits, Passage

__all__ = ["Collection", "Document", "Hit", "Hits", "Passage", "VicinalError"]


def __getattr__(name: str) -> Any:
    # The engine needs Numba, which `import vicinal` and `vicinal --help` should not wait for.
    if name in __all__:
        return getattr(import_module("vicinal.collection"), name)
    raise AttributeError(f"module 'vicinal' has no attribute {name!r}")
