"""Opening a file, gzipped or not, as bytes or as text, within limits."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, cast
from zipfile import ZipFile, is_zipfile

from vicinal.errors import SourceError
from vicinal.readers.reading import Reading

LARGEST_TEXT = 120 << 20  # bytes, of what is read whole
LARGEST_BINARY = 1 << 30  # likewise, and of an Office file's unpacked parts
MOST_INFLATION = 200  # of a gzipped file beyond `LARGEST_TEXT`
UNCLEAR = "it is not text, or its encoding is unclear or damaged; try --encoding"

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1250", "cp1251", "cp1252", "koi8-r", "gb18030")
_LEAST_CONFIDENCE = 0.05
_SAMPLE = 8 << 20  # bytes of a stream that its encoding is told from


class _Content(io.RawIOBase):
    """Reports progress, and limits decompression."""

    def __init__(self, file: Any, reading: Reading) -> None:
        self._file, self._reading, self._size = file, reading, 0
        self._is_gzipped = reading.shown.lower().endswith(".gz")
        self._stream = gzip.GzipFile(fileobj=file) if self._is_gzipped else file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._size += (count := self._stream.readinto(buffer))
        read = self._file.tell() if self._is_gzipped else self._size
        if self._size > max(2 * LARGEST_TEXT, MOST_INFLATION * read):
            raise OSError(f"it unpacks to more than {MOST_INFLATION} times its size")
        if self._reading.on_progress:
            self._reading.on_progress(read)
        return int(count)


@contextmanager
def _open_bytes(reading: Reading, buffer_size: int) -> Iterator[io.BufferedReader]:
    try:
        with reading.path.open("rb") if reading.path else nullcontext(sys.stdin.buffer) as file:
            yield io.BufferedReader(_Content(file, reading), buffer_size)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise SourceError(reading.shown, None, reason) from error


def read_bytes(reading: Reading, most: int) -> bytes:
    with _open_bytes(reading, 1 << 16) as file:
        parts, size = list[bytes](), 0
        while size <= most and (part := file.read(1 << 20)):
            parts.append(part)
            size += len(part)
    if size > most:
        raise SourceError(reading.shown, None, f"it is larger than {most >> 20:,} MB")
    return b"".join(parts)


def read_archive(reading: Reading) -> BinaryIO:
    """An Office file, if its parts are not too large."""
    content = io.BytesIO(read_bytes(reading, LARGEST_BINARY))
    if is_zipfile(content):
        with ZipFile(content) as archive:
            if sum(part.file_size for part in archive.infolist()) > LARGEST_BINARY:
                reason = f"it unpacks to more than {LARGEST_BINARY >> 20:,} MB"
                raise SourceError(reading.shown, None, reason)
    content.seek(0)
    return cast(BinaryIO, content)


def read_text(reading: Reading | Path, encodings: Sequence[str] | None = _ENCODINGS) -> str:
    """A whole file's text, with every kind of line end read as a newline. `None` allows any."""
    reading = Reading(reading, "") if isinstance(reading, Path) else reading
    data = read_bytes(reading, LARGEST_TEXT)
    with _decoding(reading, io.BytesIO(data), data, encodings) as text:
        return text.read()


@contextmanager
def open_text(reading: Reading, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
    """Likewise, but of any size."""
    with (
        _open_bytes(reading, _SAMPLE) as file,
        _decoding(reading, file, file.peek(), _ENCODINGS) as text,
    ):
        text.reconfigure(errors=errors)
        yield text


@contextmanager
def _decoding(
    reading: Reading, file: Any, sample: bytes, encodings: Sequence[str] | None
) -> Iterator[io.TextIOWrapper]:
    import chardet

    if given := reading.options.encoding:
        encodings = (*_UNICODE, given)
    found = chardet.detect(sample, max_bytes=LARGEST_TEXT, include_encodings=encodings)
    encoding = "utf-8" if found["encoding"] in (None, "ascii") else found["encoding"]
    # A wrong guess spoils every word, unless the text is ASCII or close to it.
    is_safe = given or sample.isascii() or encoding in ("utf-8", "Windows-1252")
    try:
        if found["confidence"] < _LEAST_CONFIDENCE and not is_safe:
            raise UnicodeError
        yield io.TextIOWrapper(file, encoding)
    except UnicodeError:
        raise SourceError(reading.shown, None, UNCLEAR) from None
