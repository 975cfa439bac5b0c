"""Which passages belong to which document."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vicinal.kernels.compiler import kernel
from vicinal.kernels.machine import signed
from vicinal.kernels.strings import ranges
from vicinal.kernels.types import I64, U32, Mask
from vicinal.postings.collecting import Scope


class Passages:
    """`firsts` holds the number of each document's first passage, and then their total.

    It is empty if each document has one passage, and then so is `owners`.
    """

    def __init__(self, firsts: U32, documents: int) -> None:
        self._firsts, self.documents = firsts, documents
        #: The document of each passage.
        self.owners = firsts
        if len(firsts):
            self.owners = np.repeat(np.arange(documents, dtype=np.uint32), np.diff(firsts))

    def owner(self, passage: int) -> int:
        return int(self.owners[passage]) if len(self.owners) else passage

    def owners_of(self, passages: NDArray[Any]) -> NDArray[Any]:
        return self.owners[passages] if len(self.owners) else passages

    def of(self, document: int) -> range:
        if len(self.owners):
            return range(*self._firsts[document : document + 2].tolist())
        return range(document, document + 1)

    def mask(self, scope: Scope) -> Mask:
        """A new copy of a scope's mask of documents, even if it has none."""
        return scope.documents.copy() if len(scope.documents) else np.ones(self.documents, np.bool_)

    def within(self, scope: Scope, documents: Mask) -> Mask:
        """Those of some documents that a scope allows."""
        allowed, listed = scope
        if len(listed):
            owners, given = self.owners_of(listed[:-1]), documents
            (documents := np.zeros_like(given))[owners] = given[owners]
        return documents & allowed if len(allowed) else documents

    def mark_owners(self, passages: U32, documents: Mask) -> None:
        _mark_owners(passages, self.owners, documents)

    def distinct_owners(self, places: I64) -> I64:
        """The documents of some ascending places, each once."""
        found = np.empty(len(places), np.int64)
        return found[: _distinct_owners(places, self.owners, found)]

    def passage_mask(self, scope: Scope) -> Mask | None:
        """Which passages a scope allows, unless it is all."""
        documents, listed = scope
        mask = None
        if len(documents):
            mask = documents.repeat(np.diff(self._firsts)) if len(self.owners) else documents
        if not len(listed):
            return mask
        is_listed = np.zeros(len(self.owners) or self.documents, np.bool_)
        is_listed[listed[:-1]] = True
        return is_listed if mask is None else is_listed & mask

    def of_all(self, documents: I64 | U32) -> I64:
        if not len(self.owners):
            return documents.astype(np.int64)
        firsts = self._firsts[documents].astype(np.int64)
        return ranges(firsts, self._firsts[documents + 1] - firsts)


@kernel
def _mark_owners(passages: U32, owners: U32, documents: Mask) -> None:
    for passage in passages:
        documents[owners[passage] if len(owners) else passage] = True


@kernel
def _distinct_owners(places: I64, owners: U32, out: I64) -> int:
    count, previous = 0, -1
    for place in places:
        out[count] = document = signed(owners[place >> 32]) if len(owners) else place >> 32
        count, previous = count + (document != previous), document
    return count
