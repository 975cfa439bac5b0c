"""Files to documents. A reader yields each document, a dict, with its line (0: the whole file).

A reader, and the library behind it, is imported when a file needs it.
"""

import zlib
from collections.abc import Hashable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import cast

from vicinal.errors import InputError, SourceError
from vicinal.readers.reading import Documents, Options, Reading

__all__ = ["KNOWN_TYPES", "Options", "Reading", "is_readable", "manner_of", "read_documents"]

_PROSE = {
    ("prose", "read_plain"): ".txt .text",
    ("prose", "read_markdown"): ".md .markdown",
    ("prose", "read_rest"): ".rst .rst.txt",
    ("webpages", "read_html"): ".html .htm .xhtml",
    ("pdfs", "read_pdf"): ".pdf",
    ("word_files", "read_docx"): ".docx",
}
_TABLES = {
    ("delimited", "read_delimited"): ".csv .tsv",
    ("workbooks", "read_workbook"): ".xlsx .xlsm .xls .ods",
    ("json_files", "read_json"): ".json",
    ("json_files", "read_json_lines"): ".jsonl .ndjson",
    ("frames", "read_parquet"): ".parquet",
}
_READERS = {end: reader for reader, ends in (_PROSE | _TABLES).items() for end in ends.split()}
_ENDINGS = tuple(sorted(_READERS, key=len, reverse=True))

KNOWN_TYPES = f"{', '.join(_READERS)} (each also as .gz)"


def is_readable(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(_ENDINGS)


def manner_of(name: str, options: Options) -> int:
    """A hash of all that decides a file's documents, besides its content and its name."""
    reader = _READERS.get(_ending(name))
    return _manner(
        reader, cast(Hashable, options if reader in _TABLES else Options(encoding=options.encoding))
    )


@cache
def _manner(reader: tuple[str, str] | None, options: Options) -> int:
    """Only what was given counts, so that a new option changes no stored hash."""
    given = {name: value for name, value in options._asdict().items() if value}
    kind = reader and (_PROSE | _TABLES)[reader].split()[0]
    return zlib.crc32(ascii((kind, given)).encode())


def title_from(name: str) -> str:
    """The title of a file that has none of its own."""
    base = name.rpartition("/")[2]
    return base[: base.lower().rfind(_ending(base))] or base


def read_documents(reading: Reading | Path) -> Documents:
    """What is wrong with a file is raised as a `SourceError`."""
    if isinstance(reading, Path):
        reading = Reading(reading, reading.name)
    ending = _ending(reading.path.name) if reading.path else ".jsonl"
    if not ending:
        raise SourceError(reading.shown, None, f"vicinal reads only {KNOWN_TYPES}")
    module, function = _READERS[ending]
    try:
        for line, document in getattr(import_module(f"{__name__}.{module}"), function)(reading):
            if not line and not document["title"]:
                document["title"] = title_from(reading.name)
            yield line, document
    except SourceError:
        raise
    except InputError as error:
        raise SourceError(reading.shown, None, str(error)) from None


def _ending(name: str) -> str:
    return next(filter(name.lower().removesuffix(".gz").endswith, _ENDINGS), "")
