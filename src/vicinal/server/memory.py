"""Giving memory back. Left alone, Linux's C library keeps for good what merges have used."""

import ctypes
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def map_large_blocks() -> None:
    """They then go back to the system as soon as they are freed."""
    _call("mallopt", _M_MMAP_THRESHOLD, 1 << 20)
    _call("mallopt", _M_TRIM_THRESHOLD, 1 << 22)  # or each request might shrink the heap


def release_small_blocks() -> None:
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
