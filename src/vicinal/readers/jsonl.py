"""JSON Lines: one document an object, one object a line."""

import io
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from vicinal.errors import SourceError, describe
from vicinal.readers.opening import OnProgress, open_bytes

LONGEST_LINE = 256 << 20  # characters

_OWN_FIELDS = ("id", "_id", "title", "text", "passages")
_BLANK = " \t\n\u00a0\ufeff"  # a byte order mark stays inside files that were joined end to end
_DECODER = json.JSONDecoder(strict=False)


def read_jsonl(
    path: Path, name: str, on_progress: OnProgress
) -> Iterator[tuple[int, dict[str, Any]]]:
    number, plain_keys = 0, None
    with open_bytes(path, on_progress) as file:
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        with io.TextIOWrapper(file, encoding) as text:
            try:
                for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE), ""), 1):
                    if (row := _parse(line, path, number)) is None:
                        continue
                    if row.keys() != plain_keys and not _rename_own_fields(row):
                        plain_keys = set(row)
                    if row.get("_id") is None and row.get("id") is None:
                        row["id"] = f"{name}:{number}"
                    yield number, row
            except UnicodeDecodeError as error:
                number += 1 + error.object.count(b"\n", 0, error.start)
                reason = f"it is not {error.encoding.upper()} text; save the file as UTF-8"
                raise SourceError(path, number, reason) from None


def _parse(line: str, path: Path, number: int) -> dict[str, Any] | None:
    if len(line) == LONGEST_LINE:
        raise SourceError(path, number, f"it is longer than {LONGEST_LINE >> 20} MB")
    if not (line := line.strip(_BLANK)):
        return None
    try:
        row, end = _DECODER.raw_decode(line)
        if end < len(line):
            raise json.JSONDecodeError("Extra data", line, end)
    except json.JSONDecodeError as error:
        reason = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise SourceError(path, number, reason) from None
    except RecursionError:
        raise SourceError(path, number, "it is nested too deeply") from None
    except ValueError:
        raise SourceError(path, number, "a number in it has too many digits") from None
    if type(row) is not dict:
        raise SourceError(path, number, f"expected a JSON object, not {describe(row)}")
    return row


def _rename_own_fields(row: dict[str, Any]) -> bool:
    """Read `ID` as `id`, and so on. Says whether there was any such key."""
    renamed = False
    for key in list(row):
        if (own := key.strip().lower()) in _OWN_FIELDS and own not in row:
            row[own], renamed = row.pop(key), True
    return renamed
