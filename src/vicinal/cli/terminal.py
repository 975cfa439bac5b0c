"""Writing to the terminal. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

import typer

from vicinal.interchange.json_values import UNSAFE, to_json

SOME_LEFT_OUT = 3  # an exit status


def inert(text: object) -> str:
    """Text that stays on its line and gives the terminal no orders."""
    return UNSAFE.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(text))


def show(line: str) -> None:
    """Print a line whose users' text is `inert` already."""
    typer.echo(_encodable(line, sys.stdout), sys.stdout)


def say(message: str) -> None:
    print(_encodable(inert(message), sys.stderr), file=sys.stderr)


def show_json(value: object) -> None:
    is_unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    print(to_json(value, not is_unicode))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A function to tell how much is done, of how much. It draws a bar if anyone is watching."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    columns, console = Progress.get_default_columns(), Console(stderr=True)
    with Progress(*columns, "left", console=console, transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
