"""Files to documents. A reader yields each document, a dict, with its line (0: all of them)."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from vicinal.errors import SourceError
from vicinal.readers.jsonl import read_jsonl
from vicinal.readers.opening import OnProgress, without_gz
from vicinal.readers.prose import read_markdown, read_plain

Documents = Iterator[tuple[int, dict[str, Any]]]

_READERS: dict[str, Callable[[Path, str, OnProgress], Documents]] = {
    ".txt": read_plain,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
}
KNOWN_TYPES = f"{', '.join(_READERS)} (each also as .gz)"


def is_readable(path: Path) -> bool:
    return without_gz(path).suffix.lower() in _READERS


def read_documents(path: Path, name: str, on_progress: OnProgress = None) -> Documents:
    """The documents of a file. Their ids, where it gives none, are made from `name`."""
    if not is_readable(path):
        raise SourceError(path, None, f"vicinal reads only {KNOWN_TYPES}")
    return _READERS[without_gz(path).suffix.lower()](path, name, on_progress)
