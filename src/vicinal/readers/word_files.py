"""Word's .docx: its paragraphs, tables, text boxes and notes, without what is struck out."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from vicinal.errors import InputError
from vicinal.readers.opening import read_archive
from vicinal.readers.outline import joined, outlined
from vicinal.readers.reading import Documents, Reading

_NOTES = (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES)
_SIGNS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_TEXT, _PARAGRAPH, _VALUE = qn("w:t"), qn("w:p"), qn("w:val")
# The second copy of a text box, and the old place of moved text.
_REPEATS = ("{*}Fallback", qn("w:moveFrom"))
_STYLE, _LEVEL = (f"{qn('w:pPr')}/{qn(name)}" for name in ("w:pStyle", "w:outlineLvl"))
_BODY_LEVEL = "9"


def read_docx(reading: Reading) -> Documents:
    content = read_archive(reading)
    try:
        document = docx.Document(content)
        related = document.part.rels.values()
        notes = [parse_xml(link.target_part.blob) for link in related if link.reltype in _NOTES]
        names = {style.style_id: (style.name or "").lower() for style in document.styles}
    except Exception as error:  # python-docx passes on those of zipfile, zlib and lxml
        raise InputError("it is damaged or encrypted, or is no .docx") from error
    headings = {id_ for id_, name in names.items() if name.startswith(("heading", "title"))}
    parts = [document.element.body, *notes]
    text, marks = joined(chain.from_iterable(_blocks(part, headings) for part in parts))
    # The title among a file's properties is so often that of its template that it is not used.
    yield outlined(
        reading.name, marks[0].heading or "" if marks and not marks[0].start else "", text, marks
    )


def _blocks(part: Any, headings: set[str]) -> Iterator[tuple[str, bool]]:
    for repeat in list(part.iter(*_REPEATS)):
        repeat.clear()
    for paragraph in part.iter(_PARAGRAPH):
        text = "".join(
            _SIGNS.get(node.tag) or node.text or ""
            for node in paragraph.iter(_TEXT, *_SIGNS)
            if next(node.iterancestors(_PARAGRAPH)) is paragraph
        )
        style, level = paragraph.find(_STYLE), paragraph.find(_LEVEL)
        is_styled = style is not None and style.get(_VALUE) in headings
        yield text, is_styled or (level is not None and level.get(_VALUE) != _BODY_LEVEL)
