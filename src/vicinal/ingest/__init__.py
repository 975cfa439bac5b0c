"""Keeping a collection in step with files and folders."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.ingest.run import Outcome
    from vicinal.ingest.syncing import forget, sync

__all__ = ["Outcome", "forget", "sync"]

# Worker processes import this package, and should not wait for Numba.
__getattr__ = lazy_names(__name__, dict.fromkeys(__all__, "syncing"))
