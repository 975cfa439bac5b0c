"""Files with a layout: HTML, Word and PDF."""

from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from reportlab.pdfgen.canvas import Canvas

from vicinal import VicinalError
from vicinal.readers import read_documents
from vicinal.readers.page_cleaning import cleaned

PAGE = """<title> Owls &amp; mice</title><style>p {}</style><nav><a>Home</a></nav>
<h1>Barn <em>owl</em>s<a class=headerlink>¶</a></h1><p>They
 hunt.<br>By night.<script>x()</script></p><!-- no --><h2>Nests</h2>
<table><tr><td>tree<td>barn</table><ul><li>one<li>two</ul><pre>a\n  b</pre><p hidden>never"""


def read(name):
    ((_, document),) = read_documents(Path(name))
    return document["title"], [(p["heading"], p["page"], p["text"]) for p in document["passages"]]


def write_pdf(pages, **options):
    canvas = Canvas("a.pdf", **options)
    for number, lines in enumerate(pages):
        for at, line in enumerate(lines):
            canvas.drawString(50, 800 - 14 * at, line)
            if line.istitle():
                canvas.bookmarkPage(f"{number}-{at}")
                canvas.addOutlineEntry(line, f"{number}-{at}")
        canvas.showPage()
    canvas.save()


def test_html():
    Path("a.html").write_text(PAGE, "utf-8")
    assert read("a.html") == (
        "Owls & mice",
        [
            ("Barn owls", None, "Barn owls\n\nThey hunt.\nBy night."),
            ("Nests", None, "Nests\n\ntree barn\n\none\ntwo\n\na\n  b"),
        ],
    )


@pytest.mark.parametrize("encoding", ["iso-8859-2", "windows-1250", "utf-16"])
def test_html_may_declare_its_encoding(encoding):
    page = f'<meta charset="{encoding}"><p>menu</p><main>Šťastný ježek'
    Path("a.htm").write_text(page, encoding)
    assert read("a.htm") == ("a", [(None, None, "Šťastný ježek")])


def test_html_keeps_what_only_looks_like_furniture():
    Path("a.html").write_text(
        "<body class=toc><main></main><h2><button>Why?</button></h2><pre>a<br>b"
    )
    assert read("a.html") == ("Why?", [("Why?", None, "Why?\n\na\nb")])


def test_docx():
    document = docx.Document()
    document.add_heading("Owls", 0)
    changes = "<w:ins><w:r><w:t> mice</w:t></w:r></w:ins>"
    changes += "<w:del><w:r><w:delText>no</w:delText></w:r></w:del>"
    document.add_paragraph("They hunt")._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{changes}</w:p>"))
    document.add_heading("Nests", 2)
    document.add_table(1, 1).cell(0, 0).text = "in\ta table"
    document.save("a.docx")
    assert read("a.docx") == (
        "Owls",
        [("Owls", None, "Owls\n\nThey hunt mice"), ("Nests", None, "Nests\n\nin\ta table")],
    )


def test_a_pdf_has_pages_headings_and_whole_words_and_no_running_heads():
    bodies = [
        ["a well-known hedge-", "hog is well-", "known"],
        ["and so it goes on for a while", "Winter Sleep", "it sleeps"],
        ["it wakes in spring"],
    ]
    write_pdf(
        [["the hedgehog journal", *body, f"page {n} of 3"] for n, body in enumerate(bodies, 1)]
    )
    assert read("a.pdf") == (
        "a",
        [
            (None, 1, "the hedgehog journal\na well-known hedgehog is well-known\npage 1 of 3"),
            (None, 2, "and so it goes on for a while"),
            ("Winter Sleep", 2, "Winter Sleep\nit sleeps"),
            ("Winter Sleep", 3, "it wakes in spring"),
        ],
    )


def test_a_line_that_only_looks_like_a_running_head_stays():
    pages = [f"{n} {word}\nbody {word[0]}" for n, word in enumerate(["owls", "foxes", "bats"], 1)]
    invoices = [f"Invoice {1001 + n}\nfor {word}" for n, word in enumerate(["owls", "hay", "tea"])]
    assert (cleaned(pages), cleaned(invoices)) == (pages, invoices)
    assert cleaned(["刺\r\n猬 Anglo-\nSaxon"]) == ["刺猬 Anglo-Saxon"]


@pytest.mark.parametrize(
    ("pages", "options", "cause"),
    [([[]], {}, "run OCR"), ([["owl"]], {"encrypt": "x"}, "is encrypted")],
)
def test_a_pdf_with_no_text_to_be_had_says_why(pages, options, cause):
    write_pdf(pages, **options)
    with pytest.raises(VicinalError, match=cause):
        read("a.pdf")


def test_every_kind_of_white_space_in_a_page_is_collapsed():
    spaces = [chr(code) for code in range(0x110000) if chr(code).isspace()]
    Path("a.html").write_text("".join(f"owl{space}{space}" for space in spaces), "utf-8")
    assert read("a.html")[1] == [(None, None, " ".join(["owl"] * len(spaces)))]
