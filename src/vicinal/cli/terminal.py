"""Writing to the terminal. Results go to standard output, and all else to standard error."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import typer

# Control characters, changes of writing direction, line separators and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: object) -> str:
    """Text that stays on its line and gives the terminal no orders."""
    return _UNSAFE.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(text))


def show(line: str) -> None:
    """Print a line whose users' text is `inert` already."""
    typer.echo(_encodable(line, sys.stdout), sys.stdout)


def say(message: str) -> None:
    print(_encodable(inert(message), sys.stderr), file=sys.stderr)


def show_json(value: object) -> None:
    is_unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    line = json.dumps(_plain(value), ensure_ascii=not is_unicode)
    print(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A function to tell how much of `total` is done. It draws a bar if anyone is watching."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _plain(value: Any) -> Any:
    """Metadata in the types that JSON has."""
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.hex()
    if value is None or isinstance(value, str | int):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
