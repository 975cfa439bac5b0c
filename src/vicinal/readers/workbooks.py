"""Spreadsheets. Each visible sheet that has a text column is a table."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from vicinal.errors import InputError
from vicinal.readers.fields import NoTextError
from vicinal.readers.grids import Grid, read_grid
from vicinal.readers.opening import read_archive
from vicinal.readers.reading import Documents, Reading


def read_workbook(reading: Reading) -> Documents:
    has_text, lack = False, None
    for number, (sheet, rows) in enumerate(_sheets(reading)):
        name = f"{reading.name}:{sheet}" if number else reading.name
        try:
            yield from read_grid(partial(_grid, rows), reading, name)
            has_text |= bool(rows)
        except InputError as error:
            if isinstance(error, NoTextError) and not _has_prose(rows):
                lack = lack or error  # beside a table of texts there are often some of figures
            else:
                reading.reject(0, f"sheet {sheet}: {error}")
    if lack and not has_text:
        raise lack


def _sheets(reading: Reading) -> Iterator[tuple[str, list[list[Any]]]]:
    try:
        book = CalamineWorkbook.from_filelike(read_archive(reading))
        for sheet in book.sheets_metadata:
            if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
                yield (
                    sheet.name,
                    book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                        skip_empty_area=False
                    ),
                )
    except PasswordError:
        raise InputError("it is encrypted") from None
    except CalamineError as error:
        raise InputError("it is damaged or encrypted, or is no spreadsheet") from error


def _has_prose(rows: list[list[Any]]) -> bool:
    """Below the titles and the header."""
    body = [row for row in rows if len(row) - row.count("") > 1][1:]
    return any(type(cell) is str and cell.count(" ") > 1 for row in body for cell in row)


def _grid(rows: list[list[Any]]) -> Grid:
    for line, cells in enumerate(rows, 1):
        yield line, list(map(_plain, cells))


def _plain(cell: Any) -> Any:
    """A spreadsheet has no whole numbers, and keeps Windows' line ends."""
    if type(cell) is float and cell.is_integer():
        return int(cell)
    return cell.replace("\r\n", "\n") if type(cell) is str else cell
