import json
import sys
from typing import NamedTuple

import pytest

from vicinal.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str

    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def vicinal(capsys, monkeypatch):
    """Runs the command in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vicinal", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Done(stop.value.code or 0, *capsys.readouterr())

    return run
