"""Rows of cells, as a CSV file or a sheet has them: finding the header, and typing the columns."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, repeat, zip_longest
from operator import length_hint
from typing import Any, NamedTuple

from vicinal.errors import InputError
from vicinal.readers.cells import Survey, spells_a_value
from vicinal.readers.fields import SAMPLE, Fields, Rows, is_known, simple, with_fields
from vicinal.readers.reading import Documents, Options, Reading

#: Each row with its line. An empty cell is "".
Grid = Iterator[tuple[int, Sequence[Any]]]

_MOST_TITLE_ROWS = 20
_LONGEST_NAME = 40
_BATCH = 256  # rows
_MOST_KEPT = 1 << 25  # characters
_CELL_COST = 30  # in characters, beyond its own


class _Batch(NamedTuple):
    """Some rows by column, which spares Python a step for each cell."""

    lines: Sequence[int]
    columns: Sequence[Sequence[Any]]  # one for each name
    too_wide: dict[int, int]  # by line: its number of cells


def read_grid(
    start: Callable[[], Grid], reading: Reading, name: str, is_point_usual: bool = True
) -> Documents:
    """Any cell of a column may show how the others are meant, so a large grid is read twice."""
    head = list(islice(filled(grid := start()), SAMPLE))
    if not (rows := [cells for _, cells in head]):
        return
    header, *below = rows[(at := find_header(rows, reading.options)) :]
    is_data = _looks_like_data(header) or _recurs(header, below)
    if is_data and not _known_names(header, reading.options):
        raise InputError(
            "it seems to have no header. Add one or, if its first row is one, give --text-field"
        )
    names = _names(header)
    sample = [dict(zip_longest(names, row[: len(names)])) for row in below or [[]]]
    fields = Fields.choose(sample, reading.options)
    texts, id_, title = fields.among(names)
    surveys = {n: Survey(n, is_point_usual) for n in names if n not in (*texts, id_, title)}
    first = _batches(chain(head[at + 1 :], grid), header)
    if (batches := _surveyed(first, names, surveys) if surveys else first) is None:
        batches = _batches(dropwhile(lambda row: row[0] <= head[at][0], start()), header)
    converters = _converters(surveys, reading.options)
    yield from with_fields(_typed(batches, names, surveys, converters, reading), fields, name)


def filled(grid: Grid) -> Grid:
    """Without empty rows, and the white space around cells."""
    for line, given in grid:
        cells = _stripped(given)
        if cells.count("") < len(cells):
            yield line, cells


def find_header(rows: Sequence[Sequence[Any]], options: Options) -> int:
    """It is the first row that is mostly full, unless a later one clearly has the better claim."""
    counts = [len(row) - row.count("") for row in rows]
    widest = sorted(counts)[len(counts) * 3 // 4]
    first, *later = [i for i, count in enumerate(counts) if 2 * count > widest][:_MOST_TITLE_ROWS]
    known = {i: _known_names(rows[i], options) for i in (first, *later)}
    for i in later:
        may_be_title = i == later[0] and (
            counts[i] > counts[first] or _looks_like_data(rows[first])
        )
        if known[i] > known[first] and (known[i] > 1 or may_be_title):
            return i
    return first


def _known_names(row: Sequence[Any], options: Options) -> int:
    return len({simple(cell) for cell in row if is_known(cell, options)})


def _looks_like_data(row: Sequence[Any]) -> bool:
    """With a single cell, there is no telling."""
    return len(row) - row.count("") == 1 or any(
        type(cell) is not str or len(cell) > _LONGEST_NAME or spells_a_value(cell) for cell in row
    )


def _recurs(row: Sequence[Any], later: Sequence[Sequence[Any]]) -> bool:
    """Whether one of its cells comes again below it, as a label does and a name does not."""
    pairs = (pair for other in later if other != row for pair in zip(row, other, strict=False))
    return any(cell == below != "" for cell, below in pairs)


def _names(header: Sequence[Any]) -> list[str]:
    names: dict[str, str] = {}
    for number, cell in enumerate(header, 1):
        name = str(cell) or f"column_{number}"
        while simple(name) in names:
            name = f"{name}_{number}"
        names[simple(name)] = name
    return list(names.values())


def _stripped(cells: Sequence[Any]) -> list[Any]:
    return [cell.strip() if type(cell) is str else cell for cell in cells]


def _batches(grid: Grid, header: Sequence[Any]) -> Iterator[_Batch]:
    """Without empty rows, nor the header again, as joined files have it."""
    width = len(header)
    while some := list(islice(grid, _BATCH)):
        lines, rows = zip(*some, strict=True)
        too_wide = {}
        if set(map(len, rows)) != {width}:
            too_wide = {n: len(row) for n, row in some if set(_stripped(row[width:])) - {""}}
            rows = tuple([*row, *repeat("", width - len(row))][:width] for row in rows)
        columns: Sequence[Sequence[Any]] = list(map(_stripped, zip(*rows, strict=True)))
        if "" in columns[0] or header[0] in columns[0]:
            unwanted, by_line = (("",) * width, tuple(header)), zip(lines, *columns, strict=True)
            if not (kept := [r for r in by_line if r[1:] not in unwanted or r[0] in too_wide]):
                continue
            lines, *columns = zip(*kept, strict=True)
        yield _Batch(lines, columns, too_wide)


def _surveyed(
    batches: Iterable[_Batch], names: list[str], surveys: dict[str, Survey]
) -> list[_Batch] | None:
    """The batches, unless they are too large to keep."""
    kept, size = [], 0
    for batch in batches:
        for name, column in zip(names, batch.columns, strict=True):
            size += sum(map(length_hint, column)) + _CELL_COST * len(column)
            if name in surveys:
                surveys[name].see(batch.lines, column)
        kept.append(batch)
        if size > _MOST_KEPT:
            kept.clear()
    return None if size > _MOST_KEPT else kept


def _converters(surveys: dict[str, Survey], options: Options) -> dict[str, Callable[[Any], Any]]:
    typed = {name: survey for name, survey in surveys.items() if not survey.is_text}
    votes = {vote for survey in typed.values() for vote in survey.votes}
    return {name: survey.converter(options, votes) for name, survey in typed.items()}


def _typed(
    batches: Iterable[_Batch],
    names: list[str],
    metadata: Container[str],
    converters: dict[str, Callable[[Any], Any]],
    reading: Reading,
) -> Rows:
    for lines, columns, too_wide in batches:
        rows: list[dict[str, Any]] = [{} for _ in lines]
        for name, column in zip(names, columns, strict=True):
            cells = map(converters[name], column) if name in converters else column
            is_always_kept = name not in metadata or "" not in column
            for row, cell in zip(rows, cells, strict=True):
                if is_always_kept or cell != "":
                    row[name] = cell
        for line, row in zip(lines, rows, strict=True):
            if width := too_wide.get(line):
                reading.reject(line, f"it has {width} cells, and the header has {len(names)}")
            yield line, None if width else row
