"""Lists of words, such as a stop list or synonyms."""

import re
from pathlib import Path

from vicinal.errors import SourceError
from vicinal.readers.opening import read_text


def read_word_list(path: Path) -> list[str]:
    """Words apart by lines, spaces, commas or semicolons. `#` and `|` start comments."""
    return re.findall(r'[^\s,;"]+', re.sub(r"[#|].*", "", read_text(path)))


def read_word_groups(path: Path) -> list[list[str]]:
    """A group on each line, apart by commas, semicolons, tabs or bars; or else by spaces."""
    lines = re.sub(r"#.*", "", read_text(path)).split("\n")
    marks = r'[^\t,;|"，、]+' if any(re.search(r"[\t,;|，、]", line) for line in lines) else r"\S+"
    groups = [[word.strip() for word in re.findall(marks, line) if word.strip()] for line in lines]
    if not (groups := [group for group in groups if len(group) > 1]):
        raise SourceError(path, None, "it has no line with two or more words")
    return groups
