"""A list of words, such as a stop list."""

import re
from pathlib import Path

from vicinal.readers.opening import read_text


def read_word_list(path: Path) -> list[str]:
    """Words apart by lines, spaces, commas or semicolons. `#` and `|` start comments."""
    return re.findall(r'[^\s,;"]+', re.sub(r"[#|].*", "", read_text(path)))
