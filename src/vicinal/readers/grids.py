"""Rows of cells, as a CSV file or a sheet has them: finding the header, and typing the columns."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from vicinal.errors import InputError
from vicinal.readers.cells import Survey, spells_a_value
from vicinal.readers.fields import SAMPLE, Fields, Rows, is_known, simple, with_fields
from vicinal.readers.reading import Documents, Options, Reading

#: Each row with its line. An empty cell is "".
Grid = Iterator[tuple[int, Sequence[Any]]]

_MOST_TITLE_ROWS = 20
_LONGEST_NAME = 40
_BATCH = 256  # rows, whose cells are surveyed a column at a time


def read_grid(
    start: Callable[[], Grid], reading: Reading, name: str, is_point_usual: bool = True
) -> Documents:
    """It reads the grid twice, as any cell of a column may show how the others are meant."""
    head = [cells for _, cells in islice(filled(start()), SAMPLE)]
    if not head:
        return
    at = find_header(head, reading.options)
    is_data = _looks_like_data(head[at]) or _recurs(head[at], head[at + 1 :])
    if is_data and not _known_names(head[at], reading.options):
        raise InputError(
            "it seems to have no header. Add one or, if its first row is one, give --text-field"
        )
    names = _names(head[at])
    sample = [dict(zip_longest(names, row[: len(names)])) for row in head[at + 1 :] or [[]]]
    fields = Fields.choose(sample, reading.options)

    def body() -> Grid:
        rows = islice(filled(start()), at + 1, None)
        return (row for row in rows if row[1] != head[at])  # joined files repeat their header

    texts, id_, title = fields.among(names)
    others = {i: name for i, name in enumerate(names) if name not in (*texts, id_, title)}
    converters = _converters(body(), others, reading.options, is_point_usual) if others else {}
    rows = _typed(body(), names, set(others.values()), converters, reading)
    yield from with_fields(rows, fields, name)


def filled(grid: Grid) -> Grid:
    """Without empty rows, and the white space around cells."""
    for line, given in grid:
        cells = [cell.strip() if type(cell) is str else cell for cell in given]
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


def _converters(
    grid: Grid, names: dict[int, str], options: Options, is_point_usual: bool
) -> dict[str, Callable[[str], Any]]:
    surveys = {at: Survey(name, is_point_usual) for at, name in names.items()}
    while batch := list(islice(grid, _BATCH)):
        lines, rows = zip(*batch, strict=True)
        for at, column in enumerate(zip_longest(*rows, fillvalue="")):
            if survey := surveys.get(at):
                survey.see(lines, column)
    typed = {names[at]: survey for at, survey in surveys.items() if not survey.is_text}
    votes = {vote for survey in typed.values() for vote in survey.votes}
    return {name: survey.converter(options, votes) for name, survey in typed.items()}


def _typed(
    grid: Grid,
    names: list[str],
    metadata: set[str],
    converters: dict[str, Callable[[str], Any]],
    reading: Reading,
) -> Rows:
    for line, cells in grid:
        if len(cells) > len(names) and any(cell != "" for cell in cells[len(names) :]):
            reading.reject(line, f"it has {len(cells)} cells, and the header has {len(names)}")
            yield line, None
            continue
        row = dict(zip_longest(names, cells[: len(names)], fillvalue=""))
        if "" in row.values():
            row = {name: cell for name, cell in row.items() if cell != "" or name not in metadata}
        for name, convert in converters.items():
            if type(cell := row.get(name)) is str:
                row[name] = convert(cell)
        yield line, row
