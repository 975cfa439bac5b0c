"""Plain text, Markdown and reST: one document a file, in passages that know their line."""

import re
from collections.abc import Iterator

from vicinal.readers.opening import read_text
from vicinal.readers.outline import Mark, outlined, tidy
from vicinal.readers.reading import Documents, Reading

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")  # as in the saved output of a terminal
# Front matter and code fences are matched so that the "headings" inside them are not.
# It starts with the end of the line before, as a fixed character is found many times as fast.
_MARKDOWN = re.compile(
    r"""\n(?=[-=\ `~\#])(?:
      (?<=\A\n)---[ \t]*\n (?P<matter>(?s:.*?)) ^---[ \t]*$
    | [ ]{0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+) (?s:.*?) (?:\n[ ]{0,3}(?P=fence)[`~]*[ \t]*$|\Z)
    | [ ]{0,3}(?P<level>\#{1,6})[ \t\xa0]+(?P<heading>\S.*)
    | (?P<rule>={2,}|-{2,})[ \t]*$
    )""",
    re.VERBOSE | re.MULTILINE,
)
_WORDY_LINE = re.compile(r"\w.*")
_TITLE_IN_MATTER = re.compile(r"""^title: *["']?(\w.*)""", re.MULTILINE | re.IGNORECASE)
_REST = re.compile(
    r"""
    ^(?: (?P<over>[!-/:-@[-`{-~])(?P=over)++ [ \t]*\n [ ]* )?
    (?P<heading>\S.*)\n
    (?P<rule>(?P<under>[!-/:-@[-`{-~])(?P=under)++) [ \t]*$
    """,
    re.VERBOSE | re.MULTILINE,
)
_MARKUP = re.compile(r":[\w:]{1,30}:`[~!]?|[`*]+|\s#+$|\[(?=[^][]*\]\()|\]\([^()]*\)")


def read_plain(reading: Reading) -> Documents:
    yield outlined(reading.name, "", _text(reading), [], has_lines=True)


def read_markdown(reading: Reading) -> Documents:
    text, marks, title = _text(reading), list[Mark](), ""
    for found in _MARKDOWN.finditer(f"\n{text}"):
        start, heading = found.start(), found["heading"]
        if found["rule"] and start:
            start = text.rfind("\n", 0, start - 1) + 1
            heading = (above := _WORDY_LINE.match(text, start)) and above[0]
        if named := _TITLE_IN_MATTER.search(found["matter"] or ""):
            title = named[1].rstrip("\"' ")
        elif heading:
            is_top = found["level"] == "#" or (found["rule"] or "").startswith("=")
            title = title or (_plain(heading) if is_top and not marks else "")
            marks.append(Mark(start, found.end() - 1, _plain(heading)))
    yield outlined(reading.name, title, text, marks, has_lines=True)


def read_rest(reading: Reading) -> Documents:
    marks = list(_rest_headings(text := _text(reading)))
    yield outlined(reading.name, (marks and marks[0].heading) or "", text, marks, has_lines=True)


def _text(reading: Reading) -> str:
    return _COLOUR.sub("", read_text(reading))


def _rest_headings(text: str) -> Iterator[Mark]:
    for found in _REST.finditer(text):
        heading = found["heading"].rstrip()
        if len(found["rule"]) >= min(len(heading), 4) and any(map(str.isalnum, heading)):
            yield Mark(*found.span(), _plain(heading))


def _plain(heading: str) -> str:
    return _MARKUP.sub("", tidy(heading))
