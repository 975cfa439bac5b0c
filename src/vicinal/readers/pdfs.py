"""PDF: passages that know their page and, where there are bookmarks, their heading."""

import re
from collections import defaultdict
from collections.abc import Iterator

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from vicinal.errors import InputError
from vicinal.readers.opening import LARGEST_BINARY, read_bytes
from vicinal.readers.outline import Mark, outlined, tidy
from vicinal.readers.page_cleaning import cleaned
from vicinal.readers.reading import Documents, Reading

_LONGEST_LABEL = 20  # such as "Chapter 3", which goes with the heading under it
_NO_TITLE = re.compile(
    r"untitled|microsoft word|powerpoint presentation|\W*$|.*\.(docx?|dvi|indd|odt|pdf|ps|tex)$",
    re.IGNORECASE,
)


def read_pdf(reading: Reading) -> Documents:
    try:
        with pypdfium2.PdfDocument(read_bytes(reading, LARGEST_BINARY)) as pdf:
            pages, title = list(_pages(pdf)), pdf.get_metadata_value("Title")
            bookmarks = _bookmarks(pdf)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY)
        raise InputError(
            "it is encrypted" if is_locked else "it is damaged, or is no PDF"
        ) from error
    if not any(map(str.strip, pages)):
        raise InputError("it has no text; if it is a scan, run OCR on it first")
    pages = cleaned(pages)
    title = "" if _NO_TITLE.match(title) else title
    yield outlined(reading.name, title, "\n\n".join(pages), list(_marks(pages, bookmarks)))


def _pages(pdf: pypdfium2.PdfDocument) -> Iterator[str]:
    for page in pdf:
        yield page.get_textpage().get_text_range()
        page.close()


def _bookmarks(pdf: pypdfium2.PdfDocument) -> dict[int, list[str]]:
    """Their titles, by page."""
    found = defaultdict(list)
    for bookmark in pdf.get_toc():
        if (target := bookmark.get_dest()) and (title := tidy(bookmark.get_title())):
            found[target.get_index()].append(title)
    return found


def _marks(pages: list[str], bookmarks: dict[int, list[str]]) -> Iterator[Mark]:
    start, heading = 0, None
    for index, text in enumerate(pages):
        yield Mark(start, start, heading, index + 1)
        at = 0
        for heading in bookmarks.get(index, ()):
            # A heading that the page spells otherwise starts where the last one did.
            if (found := text.find(heading, at)) < 0:
                end = at
            else:
                line, end = text.rfind("\n", 0, found) + 1, found + len(heading)
                at = max(line, at) if line > _LONGEST_LABEL else at
            yield Mark(start + at, start + end, heading, index + 1)
        start += len(text) + 2
