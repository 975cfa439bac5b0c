"""What git would ignore. Git itself is not run, as a repository's settings can make it run more."""

import os
from pathlib import Path
from typing import Any, NamedTuple


class Ignored(NamedTuple):
    rules: tuple[tuple[int, Any], ...] = ()  # the deepest first, each with its folder's length

    @classmethod
    def above(cls, root: Path) -> "Ignored":
        """What the repository around `root` says, unless it ignores the very folder asked for."""
        folders, ignored = [root, *root.parents], cls()
        top = next((i for i, folder in enumerate(folders) if os.path.exists(folder / ".git")), None)  # noqa: PTH110
        if top is not None:
            ignored = ignored.and_those_in(folders[top], ".git/info/exclude")
            for folder in folders[top:0:-1]:
                ignored = ignored.and_those_in(folder)
        return cls() if top and ignored.has(f"{root}{os.sep}") else ignored

    def and_those_in(self, folder: Path, name: str = ".gitignore") -> "Ignored":
        from pathspec import GitIgnoreSpec

        if not (path := folder / name).is_file():
            return self
        lines = os.fsdecode(path.read_bytes().removeprefix(b"\xef\xbb\xbf")).splitlines()
        patterns: list[Any] = []
        for line in lines:
            try:
                patterns += GitIgnoreSpec.from_lines([line]).patterns
            except ValueError:
                continue  # as git does
        return Ignored(
            ((len(str(folder).rstrip(os.sep)) + 1, GitIgnoreSpec(patterns)), *self.rules)
        )

    def has(self, path: str) -> bool:
        """A folder's path must end in a separator."""
        for start, patterns in self.rules:
            if (verdict := patterns.check_file(path[start:]).include) is not None:
                return bool(verdict)
        return False
