"""What git would ignore. Git itself is not run, as a repository's settings can make it run more."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_LINE = re.compile(r"(?!#)(?P<keep>!)?(?P<glob>.*?(?:\\ |[^ /]))(?P<slash>/)? *")


class _Rule(NamedTuple):
    start: int  # the length of the path of its file's folder
    matches: Callable[[str], bool]
    is_for_folders: bool
    ignores: bool


class Ignored(NamedTuple):
    rules: tuple[_Rule, ...] = ()  # the first that matches decides

    @classmethod
    def above(cls, root: Path) -> "Ignored":
        """What the repository around `root` says, unless it ignores the very folder asked for."""
        folders, ignored = [root, *root.parents], cls()
        tops = (i for i, folder in enumerate(folders) if os.path.lexists(folder / ".git"))
        if (top := next(tops, None)) is not None:
            ignored = ignored.and_those_in(folders[top], ".git/info/exclude")
            for i in range(top, 0, -1):
                ignored = ignored.and_those_in(folders[i])
                if ignored.has(str(folders[i - 1]), is_folder=True):
                    return cls()
        return ignored

    def and_those_in(self, folder: Path, name: str = ".gitignore") -> "Ignored":
        from wcmatch import glob

        if not (path := folder / name).is_file():
            return self
        start, rules = len(str(folder).rstrip(os.sep)) + 1, []
        lines = os.fsdecode(path.read_bytes().removeprefix(b"\xef\xbb\xbf")).splitlines()
        for line in filter(None, map(_LINE.fullmatch, reversed(lines))):
            pattern = line["glob"].lstrip("/") if "/" in line["glob"] else f"**/{line['glob']}"
            matches = glob.compile(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB).match
            rules.append(_Rule(start, matches, bool(line["slash"]), not line["keep"]))
        return Ignored((*rules, *self.rules))

    def has(self, path: str, is_folder: bool) -> bool:
        """For a path whose folder is not ignored."""
        for start, matches, is_for_folders, ignores in self.rules:
            if (is_folder or not is_for_folders) and matches(path[start:]):
                return ignores
        return False
