"""Documents in, hits out."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.collection.collection import Collection
    from vicinal.collection.documents import Document, Passage
    from vicinal.collection.hits import Hit, Hits

__all__ = ["Collection", "Document", "Hit", "Hits", "Passage"]

# The processes that read files use a little of this package, and should not wait for Numba.
__getattr__ = lazy_names(
    __name__,
    {
        "Collection": "collection",
        "Document": "documents",
        "Passage": "documents",
        "Hit": "hits",
        "Hits": "hits",
    },
)
