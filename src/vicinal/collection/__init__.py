"""Documents in, hits out."""

from vicinal.collection.collection import Collection
from vicinal.collection.documents import Document, Passage
from vicinal.collection.hits import Hit, Hits

__all__ = ["Collection", "Document", "Hit", "Hits", "Passage"]
