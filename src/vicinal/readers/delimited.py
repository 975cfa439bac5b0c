"""CSV and TSV, with whichever separator the file has."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from vicinal.errors import InputError, SourceError
from vicinal.readers.fields import EMPTY, is_known
from vicinal.readers.grids import Grid, filled, find_header, read_grid
from vicinal.readers.opening import LARGEST_TEXT, open_text
from vicinal.readers.reading import Documents, Reading

_TABS = {"delimiter": "\t"}
_BARE_TABS = {**_TABS, "quoting": csv.QUOTE_NONE}  # in much TSV a quote is only a quote
_DIALECTS: list[dict[str, Any]] = [*({"delimiter": mark} for mark in ",;\t|"), _BARE_TABS]
_LINE = re.compile(r".*\n|.+")
_SAMPLE = 1 << 20  # characters
_ROWS = 1000


def read_delimited(reading: Reading) -> Documents:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_TEXT))
    with ExitStack() as files:
        text = files.enter_context(open_text(reading))
        if not (sample := text.read(_SAMPLE)).strip():
            raise InputError(EMPTY)
        dialect = max(_DIALECTS, key=lambda dialect: _merit(sample, dialect, reading))
        if dialect == _TABS:  # the first stray quote may come after the sample
            dialect = min(_TABS, _BARE_TABS, key=lambda dialect: _faults(dialect, reading))
        begun = [chain(_lines(sample + text.readline()), text)]

        def grid() -> Grid:
            lines = begun.pop() if begun else files.enter_context(open_text(reading))
            return _rows(lines, dialect, reading)

        yield from read_grid(grid, reading, reading.name, dialect["delimiter"] != ";")


def _lines(text: str) -> Iterator[str]:
    return map(itemgetter(0), _LINE.finditer(text))


def _rows(lines: Iterable[str], dialect: dict[str, Any], reading: Reading) -> Grid:
    reader, line = csv.reader(lines, strict=True, skipinitialspace=True, **dialect), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SourceError(reading.shown, line, f"its quotes do not pair up ({error})") from None


def _faults(dialect: dict[str, Any], reading: Reading) -> tuple[int, int]:
    """In the whole file: the rows that are not of the usual width, and minus all the rows."""
    widths = Counter[int]()
    with open_text(reading._replace(on_progress=None)) as text, suppress(SourceError):
        for _, cells in _rows(text, dialect, reading):
            widths[len(cells)] += any(cells)
    return widths.total() - max(widths.values(), default=0), -widths.total()


def _merit(sample: str, dialect: dict[str, Any], reading: Reading) -> tuple[float, ...]:
    """`csv.Sniffer` is misled by titles and by prose. A separator must give a header that fits.

    Of two that do, the one with fewer rows has taken stray quotes for a pair.
    """
    rows, is_sound = [], False
    with suppress(SourceError):
        for _, cells in islice(filled(_rows(_lines(sample), dialect, reading)), _ROWS):
            rows.append(cells)
        is_sound = True
    if not rows:
        return ()
    header, *body = rows[find_header(rows, reading.options) :]
    has_name = any(is_known(cell, reading.options) for cell in header)
    fitting = sum(len(cells) == len(header) for cells in body) / (len(body) or 1)
    is_cut_short = (
        len(sample) == _SAMPLE and sum(len(cell) for row in rows for cell in row) > _SAMPLE // 2
    )
    return (
        has_name,
        len(header) > 1,
        is_sound or is_cut_short,
        fitting,
        len(rows) * (len(header) > 1),
    )
