"""Tables that know their columns' types: Parquet, and those of pandas and Arrow in memory."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from vicinal.errors import InputError, describe, iterable
from vicinal.readers.fields import documents_of, simple
from vicinal.readers.opening import LARGEST_BINARY, read_bytes
from vicinal.readers.reading import Documents, Options, Reading

_ROWS = 4096  # at a time


def is_frame(given: object) -> bool:
    return hasattr(given, "__arrow_c_stream__") and (
        hasattr(given, "columns") or hasattr(given, "schema")
    )


def documents_in(table: Any, options: Options) -> Iterator[dict[str, Any]]:
    """Of a frame, or of dicts."""
    if not is_frame(table):
        found = documents_of(
            enumerate(map(_as_dict, iterable("documents", table)), 1), options, None
        )
    else:
        batches = _pandas_batches(table) if hasattr(table, "iloc") else _arrow_batches(table)
        found = _documents(batches, options, None)
    return (document for _, document in found)


def _as_dict(row: object) -> dict[str, Any]:
    if not isinstance(row, Mapping):
        raise InputError(f"where fields are named, a document must be a dict, not {describe(row)}")
    return dict(row)


def read_parquet(reading: Reading) -> Documents:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    is_gzipped = reading.shown.lower().endswith(".gz")
    source = (
        pyarrow.BufferReader(read_bytes(reading, LARGEST_BINARY)) if is_gzipped else reading.path
    )
    try:
        with ParquetFile(source, pre_buffer=False) as file:
            batches = (batch.to_pylist() for batch in file.iter_batches(_ROWS))
            yield from _documents(batches, reading.options, reading.name)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError("it is damaged or encrypted, or is no Parquet") from error


def _arrow_batches(table: Any) -> Iterator[list[dict[str, Any]]]:
    import pyarrow

    for batch in pyarrow.RecordBatchReader.from_stream(table):
        for first in range(0, len(batch), _ROWS):
            yield batch.slice(first, _ROWS).to_pylist()


def _pandas_batches(frame: Any) -> Iterator[list[dict[str, Any]]]:
    """Not through Arrow, which refuses a column of mixed types."""
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    names = list(map(str, frame.columns))
    if len(set(map(simple, names))) < len(names):
        raise InputError("the table has two columns of one name")
    for first in range(0, len(frame), _ROWS):
        part = frame.iloc[first : first + _ROWS]
        cells = part.astype(object).where(part.notna(), None).to_numpy().tolist()
        yield [dict(zip(names, row, strict=True)) for row in cells]


def _documents(
    batches: Iterable[list[dict[str, Any]]], options: Options, name: str | None
) -> Documents:
    """An empty cell is no metadata, as in any other table."""
    rows = enumerate(chain.from_iterable(batches), 1)
    for line, document in documents_of(rows, options, name):
        yield (
            line,
            {key: cell for key, cell in document.items() if cell is not None or key == "text"},
        )
