"""Undoing what typesetting did to a text: running heads, page numbers, and broken words."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import chain

_EDGE = 2  # lines at the top and at the bottom of a page that may be running heads
_NEARBY = 4  # pages
_MOST_AHEAD = 2  # of a printed page number, over the page's index
_LONGEST_HEAD = 150
_NUMBER = re.compile(r"\d{1,5}")
_LETTERS = re.compile(r"[^\W\d_]+")

_BREAK = "\ufffe"  # PDFium's sign for a hyphen that ended a line
_WORD = re.compile(r"\w*")
_COMPOUND = re.compile(r"-(?<=(\w\w)-)(\w+)")
_OTHER_BREAKS = re.compile(
    r"\n(?:(?<=[^\W\d_][-‐\xad]\n)(?=[^\W\d_])|(?<=[\u4e00-\u9fff]\n)(?=[\u4e00-\u9fff]))"
)


def cleaned(pages: list[str]) -> list[str]:
    lines = [page.replace("\r", "").strip().split("\n") for page in pages]
    pages = [_mark_breaks("\n".join(kept)) for kept in _without_running_heads(lines)]
    if not any(_BREAK in page for page in pages):
        return pages
    compounds = {pair for page in pages for pair in _COMPOUND.findall(page.lower())}
    return [_rejoined(page, compounds) for page in pages]


def _without_running_heads(pages: list[list[str]]) -> Iterator[list[str]]:
    """A line at a page's edge goes if nearby pages have its like, and have its words elsewhere.

    So it stays where it first appears, unless it repeats a heading, and no word is lost.
    """
    edges = [
        {at: list(_forms(lines[at].strip(), page)) for at in _edge(len(lines))}
        for page, lines in enumerate(pages)
    ]
    pages_with = defaultdict[Hashable, set[int]](set)
    for page, edge in enumerate(edges):
        for form in chain(*edge.values()):
            pages_with[form].add(page)
    least, before, known = min(max(len(pages), 2), 3), "", set[str]()
    for page, (lines, edge) in enumerate(zip(pages, edges, strict=True)):
        nearby = range(page - _NEARBY, page + _NEARBY + 1)
        heads = [
            at
            for at, forms in edge.items()
            if any(len(pages_with[form].intersection(nearby)) >= least for form in forms)
        ]
        body = "\n".join(line for at, line in enumerate(lines) if at not in heads).lower()
        for at in sorted(heads, reverse=True) if body.strip() else ():
            words = set(_LETTERS.findall(lines[at].lower()))
            if all(word in body or word in before for word in words - known):
                del lines[at]
            known |= words
        before = body
        yield lines


def _edge(count: int) -> set[int]:
    return {*range(count)[:_EDGE], *range(count)[-_EDGE:]}


def _forms(line: str, page: int) -> Iterator[Hashable]:
    """Lines are alike if they differ only by a number that counts pages, or end in such a one."""
    if len(line) <= _LONGEST_HEAD:
        yield line
        for number in _NUMBER.finditer(line):
            if int(number[0]) > page + _MOST_AHEAD and number[0] != line:
                continue  # such as an invoice's
            start, end = line[: number.start()], line[number.end() :]
            yield start, int(number[0]) - page, end
            if (not start and end[:1] in " ") or (not end and start[-1:] == " "):
                yield int(number[0]) - page


def _mark_breaks(page: str) -> str:
    """PDFium marks only some. Chinese has no spaces, so its lines simply join."""
    page = _OTHER_BREAKS.sub("\0", page)
    for hyphen in "-‐\xad":
        page = page.replace(f"{hyphen}\0", _BREAK)
    return page.replace("\0", "")


def _rejoined(page: str, compounds: set[tuple[str, str]]) -> str:
    """A hyphen stays before a capital or a digit, and if the text has it there elsewhere too."""
    first, *rest = page.split(_BREAK)
    pieces = [first]
    for piece in rest:
        before, after = pieces[-1][-2:], _WORD.findall(piece[:40])[0]
        is_new_word = after[:1].isdigit() or (after[:1].isupper() and not before.isupper())
        pieces += ["-" * (is_new_word or (before.lower(), after.lower()) in compounds), piece]
    return "".join(pieces)
