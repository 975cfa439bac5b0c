"""Cutting a long text into passages, along its paragraphs where it can."""

import re
from collections.abc import Iterator

PASSAGE_SIZE = 1500  # characters

# From the best place to cut to the worst: a blank line, a sentence's end, a line's end, any space.
_BREAKS = [
    re.compile(f"(?s:.*)(?:{pattern})")  # which finds the last, looking from the end
    for pattern in (r"\n[^\S\n]*\n", r"[.!?…]\s|[。！？]", r"\n", r"\s", r"[^\w\u0300-\u036f.-]")
]
_VISIBLE = re.compile(r"\S")


def split_passages(text: str) -> Iterator[tuple[str, int]]:
    """Each passage, and how many lines come before it. Only white space is left out."""
    start = end = lines = 0
    while visible := _VISIBLE.search(text, end):
        lines += text.count("\n", start, visible.start())
        start = visible.start()
        end = len(text) if len(text) - start <= PASSAGE_SIZE else _cut(text, start)
        yield text[start:end].rstrip(), lines


def _cut(text: str, start: int) -> int:
    earliest = start + PASSAGE_SIZE // 3
    latest = min(start + PASSAGE_SIZE, len(text) - PASSAGE_SIZE // 5)  # leaves no mere scrap
    for pattern in _BREAKS:
        if found := pattern.match(text, earliest, latest):
            return found.end()
    return latest
