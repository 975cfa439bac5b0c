"""However a table is saved, it gives the same documents."""

import gzip
import json
from datetime import UTC, date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from vicinal import Collection, VicinalError
from vicinal.readers import Options, Reading, read_documents
from vicinal.text.dates import read_dates

FIRST, SECOND = 'Ежи спят всю зиму, до самого марта; "крепко"', "Совы охотятся ночью\nв старом лесу"
ROWS = [
    {"id": "007", "text": FIRST, "price": 1234.5, "day": date(2024, 12, 31)},
    {"id": "8", "text": SECOND, "price": 7, "day": date(2024, 2, 1)},
]
QUOTED = '"{}"'.format(FIRST.replace('"', '""'))


def table(mark=",", prices=("1234.5", "7"), days=("2024-12-31", "2024-02-01"), gap="\n"):
    rows = zip(
        ["id", "007", "8"],
        ["text", QUOTED, f'"{SECOND}"'],
        ["price", *prices],
        ["day", *days],
        strict=True,
    )
    return gap.join(map(mark.join, rows))


def read(name, content=None, **options):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [row for _, row in read_documents(Reading(Path(name), "name", Options(**options)))]


@pytest.mark.parametrize(
    "content",
    [
        table(),
        table("\t"),
        table("|"),
        table(", ", gap="\n\n,,,\n"),
        table(";", ("1 234,5", "7"), ("31.12.2024", "1. 2. 2024")),
        table(";", ("1.234,50", "7,0"), ("31/12/24", "01/02/24")),
        table(",", ('"1,234.5"', "7"), ("12/31/2024", "2/1/2024")),
        table(";", ("1 234,50 Kč", "７ Kč")),
        table(",", ('"$1,234.50"', "$7")),
        table(",", days=("31 Dec 2024", '"February 1, 2024"')),
        table(",", days=("2024年12月31日", "2024/2/1")),
        f"Sales, by day\n\n{table(';')}",
        f"sep=;\nExported;2025-01-02\n;;;\n{table(';')}\n;;;\n",
        table().replace("id,text", " ID ,Text"),
        table().replace("text", "Текст"),
        table().replace("text", "what was said"),
        table().replace("\n8,", "\nid,text,price,day\n8,"),
        *(table(";").replace("\n", "\r\n").encode(e) for e in ("utf-8-sig", "utf-16", "cp1251")),
    ],
    ids=range(20),
)
def test_csv_as_people_save_it(content):
    assert read("a.csv", content) == ROWS


def test_the_other_formats():
    book = openpyxl.Workbook()
    for row in [["A title"], [], [None, *ROWS[0]], *([None, *row.values()] for row in ROWS)]:
        book.active.append(row)
    book.active["B5"] = 8
    for row in [["year", "total"], [2024, 9]]:
        (book.worksheets[1:] or [book.create_sheet()])[0].append(row)
    book.save("a.xlsx")
    parquet.write_table(pa.Table.from_pylist(ROWS), "a.parquet")
    assert (
        read("a.xlsx")
        == read("a.parquet")
        == read("a.tsv.gz", gzip.compress(table("\t").encode()))
        == ROWS
    )
    plain = json.loads(json.dumps(ROWS, default=str))
    for value in (plain, {"total": 2, "data": plain}):
        assert read("a.json", json.dumps(value, indent=1)) == plain
    assert read("a.jsonl", json.dumps(plain, indent=1)) == plain
    assert read("a.json", "\n".join(map(json.dumps, plain))) == plain
    assert read("a.json", json.dumps(plain[0])) == plain[:1]


@pytest.mark.parametrize(
    "given", [pd.DataFrame(ROWS), pd.DataFrame(ROWS).set_index("id"), pa.Table.from_pylist(ROWS)]
)
def test_add_takes_a_table(given):
    from_table, from_dicts = Collection.create(), Collection.create()
    assert from_table.add(given) == from_dicts.add(ROWS) == 2
    assert list(from_table) == list(from_dicts)


def test_add_takes_named_columns_and_missing_values():
    frame = pd.DataFrame({"n": [1.0, 2.0], "q": ["owl", None], "a": ["fox", "bat"], "x": [1, None]})
    for given in (
        frame.assign(when=pd.NaT),
        [{"n": 1, "q": "owl", "a": "fox", "x": 1}, {"n": 2, "a": "bat"}],
    ):
        (docs := Collection.create()).add(given, text_field=["q", "a"], id_field="n")
        assert [(d.id, d.text, d.metadata) for d in docs] == [
            ("1", "owl\n\nfox", {"x": 1}),
            ("2", "bat", {}),
        ]


def test_accountants_negatives_are_read_and_mixed_currencies_stay_text():
    rows = read("a.csv", "text,n,price\na,(1.50),$1\nb,2.5-,€2")
    assert [(row["n"], row["price"]) for row in rows] == [(-1.5, "$1"), (-2.5, "€2")]


def test_codes_stay_text_and_one_column_may_have_any_marks():
    assert read("a.csv", "text,zip,ok,n\na,01234,TRUE,n/a\nb,12345,false,3") == [
        {"id": "name:1", "text": "a", "zip": "01234", "ok": True, "n": "n/a"},
        {"id": "name:2", "text": "b", "zip": "12345", "ok": False, "n": 3},
    ]
    assert [row["text"] for row in read("a.csv", "text\nyes, no\nmaybe; so")] == [
        "yes, no",
        "maybe; so",
    ]
    assert read("a.tsv", 'id\ttext\n1\t"Hi," I said')[0]["text"] == '"Hi," I said'


@pytest.mark.parametrize(
    ("content", "cause", "options", "row"),
    [
        (
            "text;n\na;1,234",
            "'1,234', on line 2 under n.*--decimal",
            {"decimal": "comma"},
            {"n": 1.234},
        ),
        (
            "text,d\na,01/02/2024",
            "--date-order dmy",
            {"date_order": "mdy"},
            {"d": date(2024, 1, 2)},
        ),
        (
            "id,stars,note\n1,5,ok",
            "no text column. It has: id, stars, note",
            {"text_field": ["Note"]},
            {"text": "ok"},
        ),
        (
            "q,a\nis it a cat,it is a bat",
            "several text columns",
            {"text_field": ["a"], "title_field": "q"},
            {"title": "is it a cat"},
        ),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_option_that_settles_it(content, cause, options, row):
    with pytest.raises(VicinalError, match=cause):
        read("a.csv", content)
    assert row.items() <= read("a.csv", **options)[0].items()


@pytest.mark.parametrize(
    "content", ["1,the owl hunts mice\n2,the fox does too", "one line\nanother"]
)
def test_a_first_row_is_never_lost_as_a_header(content):
    with pytest.raises(VicinalError, match="no header"):
        read("a.csv", content)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("31.12.2024 9:05", datetime(2024, 12, 31, 9, 5)),
        ("12/31/2024 12:30:15 AM", datetime(2024, 12, 31, 0, 30, 15)),
        ("2024-12-31T23:59:59.5Z", datetime(2024, 12, 31, 23, 59, 59, 500_000, UTC)),
        ("5-Mar-99", date(1999, 3, 5)),
        *((text, None) for text in ("1.2.10", "31.02.2024", "10-20-30", "2024-13-01", "1 of 24")),
    ],
)
def test_dates(text, expected):
    assert set(read_dates(text) or ()) - {None} == {expected} - {None}


def test_a_date_is_filtered_as_one_however_it_is_stored_or_asked_for():
    docs = Collection.create()
    days = ["31.12.2024", "2024-12-31", date(2024, 12, 31), "05.01.2024"]
    docs.add({"id": n, "text": "owl", "day": day} for n, day in enumerate(days))
    for where in ("day > 1.2.2024", "day = 12/31/2024", {"day": {">": date(2024, 2, 1)}}):
        assert docs.search("owl", where=where).ids == ["0", "1", "2"]
    with pytest.raises(VicinalError, match="two ways"):
        docs.search("owl", where="day > 01/02/2024")


@pytest.mark.parametrize(
    ("content", "count"),
    [
        (
            "name,remarks,\nAl,this is a long remark,x\nBo,a long remark is here,x\nCy,Comment,x",
            3,
        ),
        ("Description,Export of the support tickets\nid,text\n1,a\n2,b", 2),
        ('id\ttext\n1\t"open quote\n2\tmiddle\n3\tend 5"\n', 3),
        ('text\n"one\ncell"', 1),
    ],
)
def test_no_row_is_lost_to_a_false_header_or_a_stray_quote(content, count):
    assert len(read("a.csv", content)) == count


def test_a_sheet_whose_text_column_is_unclear_is_reported():
    book = openpyxl.Workbook()
    book.active.append(["text"])
    for row in [["n", "remarks"], [1, "it came very late"], [2, "ok"], [3, "ok"]]:
        (book.worksheets[1:] or [book.create_sheet("B")])[0].append(row)
    book.save("a.xlsx")
    with pytest.raises(VicinalError, match="sheet B: it has no text column"):
        read("a.xlsx")


@pytest.mark.parametrize(("text", "encoding"), [("Call 张伟", "gbk"), ("žluťoučký kůň", "cp1250")])
def test_an_encoding_may_be_given_and_unicode_is_still_read(text, encoding):
    for saved in (encoding, "utf-8"):
        assert read("a.csv", f"text\n{text}".encode(saved), encoding=encoding)[0]["text"] == text


@pytest.mark.parametrize("late", [['"Stop" he said'], ['"it opens', 'it closes"']])
def test_a_stray_quote_far_down_a_tsv_is_only_a_quote(late):
    texts = [*(f"row {number} of many" for number in range(1500)), *late]
    lines = ["id\ttext", *(f"r{number}\t{text}" for number, text in enumerate(texts))]
    assert [row["text"] for row in read("late.tsv", "\n".join(lines))] == texts


@pytest.mark.parametrize("most_kept", [0, 1 << 25])
def test_a_table_too_large_to_keep_reads_as_a_small_one(monkeypatch, most_kept):
    monkeypatch.setattr("vicinal.readers.grids._MOST_KEPT", most_kept)
    rows = [f'{n},an owl hunts,"1,{n:03}"' for n in range(600)]
    rows[300:300] = ["", " , ,", "id,text,price"]
    content = "\n".join(["Prices", "id,text,price", *rows, 'last,so it does,"2,5"', "short,row"])
    prices = [pytest.approx(1 + n / 1000) for n in range(600)]
    assert [row.get("price") for row in read("a.csv", content)] == [*prices, 2.5, None]
