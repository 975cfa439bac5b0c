import gzip
import string
import zipfile
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vicinal import VicinalError
from vicinal.readers import Reading, read_documents
from vicinal.readers.word_lists import read_word_list

gzipped = partial(gzip.compress, mtime=0)  # so that a test's name is the same on each run


def read(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [document for _, document in read_documents(Reading(Path(name), "name"))]


@pytest.mark.parametrize(
    ("file", "encoding"),
    [
        *[("ru/ezhi.md", e) for e in ("utf-8-sig", "utf-16", "cp1251", "koi8-r")],
        ("cs/jezci.md", "cp1250"),
        ("zh/ciwei.md", "gbk"),
    ],
)
def test_another_encoding_and_line_end_read_as_the_clean_file(sample, file, encoding):
    text = (sample / file).read_text("utf-8")
    assert read("b.MD", text.replace("\n", "\r\n").encode(encoding)) == read("a.md", text)


def test_markdown_passages_know_their_heading_and_line():
    text = "---\ntag: x\n---\n# Owls\n\nThey hunt.\n\n```\n# code\n```\n\nNests\n-----\nIn trees.\n"
    (document,) = read("a.md", text)
    places = [(p["heading"], p["line"]) for p in document["passages"]]
    assert (document["title"], document["text"]) == ("Owls", text)
    assert places == [(None, 1), ("Owls", 4), ("Nests", 12)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"id": "1", "text": "ёж"}\n{"id": "2", "text": "b"}'),
        ("a.jsonl", '\ufeff{"id": "1", "text": "ёж"}\r\n\r\n \n{"id": "2", "text": "b"}\r\n'),
        ("a.JSONL", '{"ID": "1", "Text": "ёж"}\n{"ID": "2", "Text": "b"}'.encode("utf-16")),
        ("a.jsonl.gz", gzipped('{"id":"1","text":"ёж"}\n{"id":"2","text":"b"}'.encode())),
    ],
)
def test_json_lines_as_people_save_them(name, content):
    assert read(name, content) == [{"id": "1", "text": "ёж"}, {"id": "2", "text": "b"}]


def test_a_row_with_no_id_is_named_by_its_number():
    assert read("a.jsonl", '\n{"text": "a"}') == [{"id": "name:1", "text": "a"}]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": ', "a.jsonl, line 3: not valid JSON"),
        ("a.jsonl", '{"text": "a"} {"text": "b"}', "line 1: not valid JSON .Extra data"),
        ("a.jsonl", "[1]", "line 1: expected a JSON object"),
        ("a.jsonl", "[" * 100_000, "line 1: it is nested too deeply"),
        ("a.json", '[\n{"text": "a"},\n]', "a.json, line [23]: not valid JSON"),
        ("a.pdf", "%PDF-1.4 and no more", "a.pdf: it is damaged"),
        ("a.docx", "PK", "a.docx: it is damaged or encrypted"),
        ("a.xlsx", "PK", "a.xlsx: it is damaged or encrypted"),
        ("a.parquet", "PAR1", "a.parquet: it is damaged or encrypted"),
        ("a.jsonl.gz", gzipped(b"{}\n" * 99)[:-9], "a.jsonl.gz: Compressed file ended"),
        ("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a.txt: it is not text"),
        ("a.txt", "Ежи спят всю зиму в сухих листьях".encode() + b" \x96 .", "encoding is unclear"),
        ("a.exe", "", "reads only .txt"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_line_and_cause(name, content, cause):
    with pytest.raises(VicinalError, match=cause):
        read(name, content)


def test_a_word_list_may_have_any_separator():
    Path("words").write_text('# a comment\r\na, b;c\n\n"d" | another\n', "utf-16")
    assert read_word_list(Path("words")) == ["a", "b", "c", "d"]


@given(st.text(string.printable.replace("\r", ""), max_size=300), st.sampled_from(["", "é", "ё刺"]))
def test_no_clean_utf_8_is_refused_or_misread(text, ending):
    assert read("clean.txt", text + ending)[0]["text"] == text + ending


def test_rest_passages_know_their_heading_and_line():
    text = (
        "====\n*Owls*\n====\n\nThey hunt::\n\n  a\n  --\n\n:mod:`nests`\n~~~~~~~~~~~~\nIn trees.\n"
    )
    (document,) = read("a.rst.txt.gz", gzipped(text.encode()))
    places = [(p["heading"], p["line"]) for p in document["passages"]]
    assert (document["title"], places) == ("Owls", [("Owls", 1), ("nests", 10)])


def test_a_title_may_be_in_front_matter_and_colours_are_no_text():
    assert read("a.md", "---\ntitle: 'Barn owls'\n---\n# Hunting\n")[0]["title"] == "Barn owls"
    assert read("a.txt", "\x1b[1;31merror\x1b[0m here")[0]["text"] == "error here"


def test_what_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr("vicinal.readers.opening.LARGEST_TEXT", 1 << 20)
    monkeypatch.setattr("vicinal.readers.opening.LARGEST_BINARY", 1 << 20)
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2 << 20))
    for name, content, cause in [
        ("a.txt.gz", gzipped(b" " * (3 << 20)), "larger than 1 MB"),
        ("a.jsonl.gz", gzipped(b" " * (3 << 20)), "more than 200 times its size"),
        ("a.docx", Path("a.zip").read_bytes(), "unpacks to more than 1 MB"),
    ]:
        with pytest.raises(VicinalError, match=cause):
            read(name, content)
