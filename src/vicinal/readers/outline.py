"""Cutting a file's text into passages along its headings and pages."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from vicinal.text.splitting import split_passages

_LONGEST_HEADING = 300


class Mark(NamedTuple):
    """Where a section or a page starts. A heading is `text[start:end]`."""

    start: int
    end: int
    heading: str | None = None
    page: int | None = None


def tidy(heading: str) -> str:
    return " ".join(heading[: 4 * _LONGEST_HEADING].split())[:_LONGEST_HEADING]


def outlined(
    name: str, title: str, text: str, marks: list[Mark], has_lines: bool = False
) -> tuple[int, dict[str, Any]]:
    """What a reader yields for a whole file. Without pages or lines, a place is just a heading."""
    passages = list(_passages(text, marks, has_lines))
    return 0, {"id": name, "title": tidy(title), "text": text, "passages": passages}


def joined(blocks: Iterable[tuple[str, bool]]) -> tuple[str, list[Mark]]:
    """A text, from its paragraphs and whether each is a heading."""
    kept, marks, at = [], [], 0
    for block, is_heading in blocks:
        if block := block.strip():
            if is_heading:
                marks.append(Mark(at, at + len(block), tidy(block)))
            kept.append(block)
            at += len(block) + 2
    return "\n\n".join(kept), marks


def _passages(text: str, marks: list[Mark], has_lines: bool) -> Iterator[dict[str, Any]]:
    start, line, sections = 0, 1, [Mark(0, 0), *marks]
    for mark, following in zip(sections, [*marks, None], strict=True):
        end = following.start if following else len(text)
        # A heading with nothing under it joins the section that follows on its page.
        if not following or following.page != mark.page or text[mark.end : end].strip():
            for passage, before in split_passages(text[start:end]):
                place = {"heading": mark.heading, "page": mark.page}
                yield {"text": passage, **place, "line": line + before if has_lines else None}
            start, line = end, line + text.count("\n", start, end)
