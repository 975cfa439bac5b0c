"""The `vicinal` command: arguments in, results out."""

import os
import re
import sys

import typer

from vicinal.cli.commands import app
from vicinal.cli.terminal import say
from vicinal.errors import VicinalError


def main() -> None:
    # A query such as "-draft report" is no option. The space keeps it from being read as one.
    arguments = [f" {word}" if re.match(r"-[^-\s]\S*\s", word) else word for word in sys.argv[1:]]
    try:
        status = app(arguments or ["--help"], prog_name="vicinal", standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except typer.TyperException as error:
        say(f"error: {error.format_message().rstrip('.')}. See --help.")
        status = 2
    except VicinalError as error:
        say(f"error: {error}")
        status = 1
    except OSError as error:
        say(f"error: {error.filename or 'output'}: {error.strerror or error}")
        status = 1
    sys.exit(status)
