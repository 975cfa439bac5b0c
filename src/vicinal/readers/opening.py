"""Opening a file, gzipped or not, and reading it as text."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from vicinal.errors import SourceError

LARGEST_TEXT = 120 << 20  # bytes

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "koi8-r", "gb18030"),
)
_LEAST_CONFIDENCE = 0.05

#: Is told, now and then, how many bytes of the file have been read.
OnProgress = Callable[[int], None] | None


class _ReportingFile(io.FileIO):
    on_progress: OnProgress = None

    def readinto(self, buffer: Any) -> int:
        if self.on_progress:
            self.on_progress(self.tell())
        return super().readinto(buffer) or 0


@contextmanager
def open_bytes(path: Path, on_progress: OnProgress = None) -> Iterator[BinaryIO]:
    try:
        with _ReportingFile(path) as raw:
            raw.on_progress = on_progress
            file = io.BufferedReader(raw, 1 << 16)
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if is_gzipped(path) else file
    except (OSError, EOFError, zlib.error) as error:
        raise SourceError(path, None, getattr(error, "strerror", None) or str(error)) from error


def read_text(path: Path) -> str:
    """A whole file's text, with every kind of line end read as a newline."""
    import chardet

    with open_bytes(path) as file:
        data = file.read(LARGEST_TEXT + 1)
    if len(data) > LARGEST_TEXT:
        raise SourceError(path, None, f"it is larger than {LARGEST_TEXT >> 20} MB")
    found = chardet.detect(data, max_bytes=LARGEST_TEXT, include_encodings=_ENCODINGS)
    # A wrong guess spoils every word, unless the text is ASCII or close to it.
    is_safe = data.isascii() or found["encoding"] in (None, "Windows-1252")
    if found["confidence"] < _LEAST_CONFIDENCE and not is_safe:
        raise SourceError(path, None, "its encoding is unclear or damaged; save it as UTF-8")
    try:
        return io.TextIOWrapper(io.BytesIO(data), found["encoding"] or "utf-8").read()
    except UnicodeError:
        raise SourceError(path, None, "it is not text in any encoding that vicinal knows") from None


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if is_gzipped(path) else path
