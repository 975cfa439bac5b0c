"""Filling a collection from files and folders."""

from vicinal.ingest.adding import add_files, creating
from vicinal.ingest.sources import Source, find_sources, legible

__all__ = ["Source", "add_files", "creating", "find_sources", "legible"]
