"""Tables whose rows are examples: two or three texts that stay apart, and perhaps a label."""

import logging
import math
from pathlib import Path
from typing import Any, NamedTuple

from vicinal.errors import SourceError, describe
from vicinal.readers import read_documents
from vicinal.readers.fields import APART, LABELS, listed, simple
from vicinal.readers.reading import Options, Reading

_WORDS = {
    **dict.fromkeys(("yes", "y", "true", "да", "ano", "是"), 1),
    **dict.fromkeys(("no", "n", "false", "нет", "ne", "否"), 0),
}


class Examples(NamedTuple):
    texts: list[tuple[str, ...]]
    labels: list[float] | None


def read_examples(
    path: Path,
    width: int,
    options: Options | None = None,
    label_field: str | None = None,
    needs_labels: bool = False,
) -> Examples:
    """Labels that are not needed are left out unless every row has one."""
    reading = Reading(path, path.name, (options or Options()).checked()._replace(apart=width))
    lines, rows = [], []
    for line, row in read_documents(reading):
        if APART not in row:
            raise SourceError(path, None, f"it must be a table with {width} columns of text")
        for text in row[APART]:
            if not isinstance(text, str) or not text.strip():
                reason = f"expected {width} texts, and one is {describe(text) if text else 'empty'}"
                raise SourceError(path, line, reason)
        lines.append(line)
        rows.append({simple(name): cell for name, cell in row.items()})
    if not rows:
        raise SourceError(path, None, "it has no rows")
    texts = [tuple(text.strip() for text in row.pop(APART)) for row in rows]
    if not (needs_labels or label_field or any(name in row for row in rows for name in LABELS)):
        return Examples(texts, None)
    try:
        name = _label_column(path, rows, label_field)
        labels = [_label(path, n, row.get(name)) for n, row in zip(lines, rows, strict=True)]
    except SourceError as error:
        if needs_labels or label_field:
            raise
        logging.getLogger("vicinal").warning("The labels are not used: %r", str(error))
        return Examples(texts, None)
    return Examples(texts, labels)


def _label_column(path: Path, rows: list[dict[str, Any]], asked: str | None) -> str:
    names = dict.fromkeys(name for row in rows for name in row if name != "id")
    found = [name for name in ([simple(asked)] if asked else LABELS) if name in names]
    if len(found) != 1:
        trouble = "several columns of labels" if found else f"no {asked or 'label'} column"
        reason = f"it has {trouble}. Besides its texts it has: {listed(names)}"
        raise SourceError(path, None, f"{reason}. Choose one with --label-field")
    return found[0]


def _label(path: Path, line: int, cell: object) -> float:
    if isinstance(cell, str):
        word = cell.strip().lower()
        cell = _WORDS.get(word, float(word) if word.replace(".", "", 1).isdecimal() else cell)
    if not isinstance(cell, int | float) or not math.isfinite(cell):
        raise SourceError(
            path, line, f"a label must be a number, or yes or no; not {describe(cell)}"
        )
    return float(cell)
