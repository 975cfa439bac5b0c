"""Cutting a large file of JSON Lines into pieces that can be read side by side."""

import codecs
import io
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from vicinal.errors import InputError, SourceError
from vicinal.readers.fields import SAMPLE, Fields, with_fields
from vicinal.readers.json_files import KEEP_DAMAGE, count_rows, rows_of_lines, starts_whole_file
from vicinal.readers.opening import open_text
from vicinal.readers.reading import Documents, Reading

_FURTHEST = 16 << 20  # bytes that the end of a line is looked for


class Piece(NamedTuple):
    start: int  # bytes
    stop: int
    encoding: str  # which the file's start shows, as it does the fields
    fields: Fields
    lines_before: int = 0
    rows_before: int = 0


def cut(reading: Reading, count: int) -> list[Piece]:
    """About `count` pieces, or none if the file must be read whole. They have yet to be counted."""
    assert reading.path
    if reading.path.name.lower().endswith((".jsonl", ".ndjson")):
        with suppress(InputError, OSError):  # which reading it whole will report
            if head := _head(reading):
                return [Piece(*span, *head) for span in pairwise(_cuts(reading, count))]
    return []


def measure(reading: Reading, piece: Piece) -> tuple[int, int]:
    """Its lines, and its rows."""
    return count_rows(_text(reading, piece))


def read_piece(reading: Reading, piece: Piece) -> Documents:
    rows = rows_of_lines(enumerate(_text(reading, piece), piece.lines_before + 1), reading)
    return with_fields(rows, piece.fields, reading.name, piece.rows_before)


def _head(reading: Reading) -> tuple[str, Fields] | None:
    with open_text(reading, KEEP_DAMAGE) as text:
        is_wide = codecs.lookup(text.encoding).name.startswith(("utf-16", "utf-32"))
        first = text.readline(_FURTHEST)
        if is_wide or not first.strip() or not first.endswith("\n") or starts_whole_file(first):
            return None
        lines = [first, *(text.readline(_FURTHEST) for _ in range(SAMPLE - 1))]
        rows = rows_of_lines(enumerate(lines), reading._replace(on_bad_row=lambda _: None))
        sample = [row for _, row in rows if row]
        return (text.encoding, Fields.choose(sample, reading.options)) if sample else None


def _cuts(reading: Reading, count: int) -> list[int]:
    assert reading.path
    with reading.path.open("rb") as file:
        cuts = {0, size := file.seek(0, io.SEEK_END)}
        for number in range(1, count):
            file.seek(size * number // count)
            if file.readline(_FURTHEST).endswith(b"\n"):
                cuts.add(file.tell())
    return sorted(cuts)


def _text(reading: Reading, piece: Piece) -> io.TextIOWrapper:
    assert reading.path
    try:
        with reading.path.open("rb") as file:
            file.seek(piece.start)
            return io.TextIOWrapper(
                io.BytesIO(file.read(piece.stop - piece.start)), piece.encoding, KEEP_DAMAGE
            )
    except OSError as error:
        raise SourceError(reading.shown, None, error.strerror or str(error)) from error
