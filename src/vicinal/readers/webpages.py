"""HTML: the text that a page is about, without its menus and scripts."""

import re
from collections.abc import Iterator
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser

from vicinal.readers.opening import read_text
from vicinal.readers.outline import joined, outlined
from vicinal.readers.reading import Documents, Reading

_LEFT_OUT = (
    "body :is(script, style, template, noscript, svg, nav, select, rt, [role=navigation],"
    "[role=search], [role=contentinfo], [role=banner], #banner, .toc, #toc, a.headerlink, .docnav,"
    ".navheader, .navfooter, [hidden]:not([hidden=until-found])), body > footer"
)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_PARAGRAPHS = (
    "address, article, aside, blockquote, center, details, div, dl, dt, fieldset, figure,"
    f"footer, form, header, hr, ol, p, pre, section, table, ul, {_HEADINGS}"
)
_LINES = "button, caption, dd, figcaption, legend, li, summary, tr"

# Signs that stand in the text while its white space is collapsed. Unicode keeps them for that.
_PARAGRAPH, _LINE, _HEADING, _SPACE = "\ufdd0\ufdd1\ufdd2\ufdd3"
# Spelled out, white space is collapsed three times as fast as by `\s` or by splitting into words.
_OTHER_SPACE = re.compile(
    "[\t-\r\x1c-\x1f\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
)
_SPACES = re.compile("  +")
_BREAKS = re.compile(f"{_LINE}[ {_LINE}]*")


def read_html(reading: Reading) -> Documents:
    page = LexborHTMLParser(read_text(reading, encodings=None))  # as a page may name its own
    title = node.text() if (node := page.css_first("head > title")) else ""
    for node in reversed(page.css(_LEFT_OUT)):
        node.decompose()
    for node in page.css("br"):
        node.replace_with(_LINE)
    mains = [node for node in page.css("main, [role=main]") if node.text(strip=True)]
    content = mains[0] if len(set(mains)) == 1 else page.body or page.root
    assert content is not None
    for node in reversed(content.css("pre")):
        kept = node.text().replace("\n", _LINE).replace(" ", _SPACE)
        node.replace_with(f"{_PARAGRAPH}{kept}{_PARAGRAPH}")
    for selector, sign in ((_PARAGRAPHS, _PARAGRAPH), (_LINES, _LINE), ("td, th", " ")):
        for node in content.css(selector):
            node.insert_before(sign)
            node.insert_after(sign)
    for node in content.css(_HEADINGS):
        node.replace_with(_HEADING + node.text().replace(_PARAGRAPH, " "))
    text, marks = joined(_blocks(content.text()))
    yield outlined(reading.name, title.strip() or (marks and marks[0].heading) or "", text, marks)


def _blocks(signed: str) -> Iterator[tuple[str, bool]]:
    """Each heading, and each run of other paragraphs."""
    collapsed = _SPACES.sub(" ", _OTHER_SPACE.sub(" ", signed.replace("\n", " ")))
    text = _BREAKS.sub("\n", collapsed.replace(f" {_LINE}", _LINE)).replace(_SPACE, " ")
    paragraphs = filter(None, map(str.strip, text.split(_PARAGRAPH)))
    for is_heading, run in groupby(paragraphs, lambda paragraph: _HEADING in paragraph):
        for block in run if is_heading else ["\n\n".join(run)]:
            yield block.replace(_HEADING, ""), is_heading
