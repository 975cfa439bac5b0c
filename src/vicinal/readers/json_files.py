"""JSON Lines, and JSON that is a list of rows or holds one."""

import io
import json
import re
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

from vicinal.errors import InputError, SourceError, describe
from vicinal.readers.fields import EMPTY, Rows, documents_of, simple
from vicinal.readers.opening import UNCLEAR, open_text, read_text
from vicinal.readers.reading import Documents, Reading

LONGEST_LINE = 256 << 20  # characters

#: Bytes that are no text then spoil only their own line.
KEEP_DAMAGE = "surrogateescape"

_BLANK = " \t\n\u00a0\ufeff"  # a byte order mark stays inside files that were joined end to end
_WHOLE_FILE = re.compile(r"\s*(\[\s*(\{|$)|\{\s*$)")  # starts JSON that is misnamed
_DECODER = json.JSONDecoder(strict=False)


def read_json_lines(reading: Reading) -> Documents:
    with open_text(reading, KEEP_DAMAGE) as text:
        lines = iter(partial(text.readline, LONGEST_LINE), "")
        numbered = enumerate(lines, 1)
        if not (first := next((each for each in numbered if each[1].strip(_BLANK)), None)):
            raise InputError(EMPTY)
        if reading.path and starts_whole_file(first[1]):
            yield from read_json(reading)
        else:
            rows = rows_of_lines(chain([first], numbered), reading)
            yield from documents_of(rows, reading.options, reading.name or None)


def read_json(reading: Reading) -> Documents:
    """A row's "line" is its number."""
    if not (text := read_text(reading).rstrip(_BLANK)):
        raise InputError(EMPTY)
    try:
        value, end = _parse(text, len(text) - len(text.lstrip(_BLANK)))
    except InputError as error:
        raise SourceError(
            reading.shown, getattr(error.__cause__, "lineno", None), str(error)
        ) from None
    rows = (
        rows_of_lines(enumerate(io.StringIO(text), 1), reading)
        if end < len(text)
        else _items(value, reading)
    )
    return documents_of(rows, reading.options, reading.name)


def starts_whole_file(line: str) -> bool:
    return bool(_WHOLE_FILE.match(line))


def count_rows(lines: Iterable[str]) -> tuple[int, int]:
    """How many lines there are, and how many of them `rows_of_lines` gives."""
    are_rows = [bool(line.lstrip(_BLANK)) for line in lines]
    return len(are_rows), sum(are_rows)


def rows_of_lines(lines: Iterable[tuple[int, str]], reading: Reading) -> Rows:
    for number, line in lines:
        if len(line) == LONGEST_LINE:
            raise SourceError(reading.shown, number, f"it is longer than {LONGEST_LINE >> 20} MB")
        if line := line.strip(_BLANK):
            try:
                if not line.isascii():
                    _check_text(line)
                value, end = _parse(line, 0)
                if end < len(line):
                    raise InputError(f"not valid JSON (Extra data at column {end + 1})")
                yield number, value if type(value) is dict else _as_row(value)
            except InputError as error:
                reading.reject(number, str(error))
                yield number, None


def _check_text(line: str) -> None:
    try:
        line.encode("utf-16-le")  # the quickest way to find what `KEEP_DAMAGE` has left
    except UnicodeError:
        raise InputError(UNCLEAR) from None


def _items(value: Any, reading: Reading) -> Rows:
    if isinstance(value, dict):
        value = _rows_in(value, {"text", "passages", *map(simple, reading.options.text_field)})
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        try:
            yield number, item if type(item) is dict else _as_row(item)
        except InputError as error:
            reading.reject(0, f"item {number}: {error}")
            yield number, None


def _rows_in(value: dict[str, Any], texts: set[str]) -> Any:
    """An object is one row, unless it only wraps them, as `{"total": 2, "data": […]}` does."""
    lists = [k for k, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if not lists or any(
        simple(k) in texts or len(str(v)) > 200
        for k, v in value.items()
        if type(v) is str or k == "passages"
    ):
        return value
    if len(lists) > 1:
        raise InputError(f"it has several lists of rows: {', '.join(lists[:9])}")
    return value[lists[0]]


def _as_row(value: object) -> dict[str, Any]:
    if not isinstance(value, str):
        raise InputError(f"expected a JSON object, not {describe(value)}")
    return {"text": value}


def _parse(text: str, start: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(f"not valid JSON ({cause} at column {error.colno})") from error
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    except ValueError:
        raise InputError("a number in it has too many digits") from None
