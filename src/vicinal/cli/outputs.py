"""The files that commands write. None is ever written over."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

from vicinal.cli.terminal import say
from vicinal.errors import InputError
from vicinal.installation import has_extra, install_command, require_extra


def check_new(path: Path | None, *endings: str) -> None:
    if path and endings and path.suffix.lower() not in endings:
        raise InputError(f"{path} must end in {' or '.join(endings)}")
    if path and os.path.lexists(path):
        raise InputError(f"{path} exists already, and is left as it is")
    if path and not path.absolute().parent.is_dir():
        raise InputError(f"there is no folder {path.parent} to write {path.name} in")


def check_plot(path: Path | None) -> None:
    check_new(path, ".png", ".svg", ".pdf")
    if path:
        require_extra("plot", "drawing a plot")


def write_plot(path: Path | None, usual_name: str, draw: Callable[[str], bytes]) -> None:
    """`draw` is given the kind of file."""
    from vicinal.store.folders import replace_file

    if not has_extra("plot"):
        say(f"For a picture too, run: {install_command('plot')}")
        return
    names = (Path(f"{usual_name}-{n}.png" if n > 1 else f"{usual_name}.png") for n in count(1))
    path = path or next(name for name in names if not os.path.lexists(name))
    replace_file(path, [draw(path.suffix.lower()[1:])])
    say(f"Drew {path}.")
