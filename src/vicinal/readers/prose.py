"""Plain text and Markdown: one document a file, in passages that know their line and heading."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vicinal.readers.opening import OnProgress, read_text, without_gz
from vicinal.text.splitting import split_passages

_LONGEST_HEADING = 300
# Front matter and code fences are matched only so that the "headings" inside them are not.
_BLOCKS = re.compile(
    r"""
      \A---[ \t]*\n (?s:.*?) ^---[ \t]*$
    | ^[ ]{0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+) (?s:.*?) (?:\n[ ]{0,3}(?P=fence)[`~]*[ \t]*$|\Z)
    | ^[ ]{0,3}(?P<level>\#{1,6})[ \t]+(?P<heading>\S.*)
    | ^(?P<underlined>\w.*)\n(?P<rule>={2,}|-{2,})[ \t]*$
    """,
    re.VERBOSE | re.MULTILINE,
)


class _Heading(NamedTuple):
    start: int
    end: int
    text: str | None = None
    is_top: bool = False


def read_plain(path: Path, name: str, _: OnProgress) -> Iterator[tuple[int, dict[str, Any]]]:
    yield 0, _document(read_text(path), [], name)


def read_markdown(path: Path, name: str, _: OnProgress) -> Iterator[tuple[int, dict[str, Any]]]:
    text = read_text(path)
    yield 0, _document(text, list(_headings(text)), name)


def _headings(text: str) -> Iterator[_Heading]:
    for found in _BLOCKS.finditer(text):
        if heading := found["heading"] or found["underlined"]:
            is_top = found["level"] == "#" or (found["rule"] or "").startswith("=")
            shown = re.sub(r"\s#+$", "", heading[:_LONGEST_HEADING].rstrip()).rstrip()
            yield _Heading(*found.span(), shown, is_top)


def _document(text: str, headings: list[_Heading], name: str) -> dict[str, Any]:
    title = headings[0].text if headings and headings[0].is_top else without_gz(Path(name)).stem
    return {"id": name, "title": title, "text": text, "passages": list(_passages(text, headings))}


def _passages(text: str, headings: list[_Heading]) -> Iterable[dict[str, Any]]:
    start, line = 0, 1
    ends = [*(heading.start for heading in headings), len(text)]
    for heading, end in zip([_Heading(0, 0), *headings], ends, strict=True):
        # A heading with nothing under it joins the section that follows.
        if end == len(text) or text[heading.end : end].strip():
            for passage, lines_before in split_passages(text[start:end]):
                yield {"text": passage, "heading": heading.text, "line": line + lines_before}
            start, line = end, line + text.count("\n", start, end)
