import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from vicinal import Collection


@pytest.mark.parametrize(
    ("folder", "query", "best"),
    [
        (".", "where do hedgehogs sleep in winter", "en/hedgehogs.md"),
        (".", "ERR-1042", "en/printer.txt"),
        (".", "спячка ежей", "ru/ezhi.md"),
        (".", "怎么泡绿茶", "zh/cha.txt"),
        (".", "-hedgehogs winter", "en/bread.txt"),
        ("cs", "jizdenky na vlak", "vlaky.txt"),
    ],
)
def test_a_plain_folder_is_searched(vicinal, sample, folder, query, best):
    (row,) = vicinal("search", sample / folder, query, "-k", 1, "--json").rows()
    assert list(row) == [
        "id",
        "score",
        "title",
        "metadata",
        "file",
        "heading",
        "page",
        "line",
        "snippet",
        "highlights",
        "passages",
    ]
    assert row["id"] == best


def test_a_collection_s_life(vicinal, sample):
    shutil.copytree(sample / "cs", "notes")
    Path("rows.jsonl").write_text('{"_id": "r", "text": "vlakem", "year": 2021}')
    done = vicinal("index", "docs", "notes", "rows.jsonl")
    assert (done.status, done.out) == (0, "")
    assert "Added 3 documents. Read 3 files." in done.err
    assert "Latin: cs" in done.err
    assert "holds 3" in vicinal("index", "docs", "./notes/").err
    (row,) = vicinal("search", "docs", "vlak", "--where", "year >= 2020", "--json").rows()
    assert (row["id"], row["metadata"]) == ("r", {"year": 2021})
    assert "notes/vlaky.txt, line 1" in vicinal("search", "docs", "vlak").out
    assert vicinal("delete", "docs", "r").status == 0
    assert vicinal("compact", "docs").status == 0
    assert vicinal("reindex", "docs", "--language", "de").status == 0
    assert vicinal("search", "docs", "vlak", "--language", "German").status == 0
    (info,) = vicinal("info", "docs", "--json").rows()
    assert (info["documents"], info["deleted"], info["languages"]) == (2, 0, {"Latin": "de"})


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("index docs broken.jsonl", "broken.jsonl, line 2: not valid JSON"),
        ("index new typed.jsonl", "typed.jsonl, line 1: text must be a string"),
        ("index new good.jsonl --text-field body", "no column 'body'. It has: id, text"),
        ("index new good.jsonl --date-order ymd", "date_order must be one of"),
        ("index new docs", "docs: it is a collection"),
        ("export docs good.jsonl", "good.jsonl exists already"),
        ("index docs missing.txt", "missing.txt: No such file"),
        ("index docs empty", "empty: it holds no file"),
        ("index . good.jsonl", "not a collection, and is not empty"),
        ("index docs good.jsonl --language cs", "vicinal reindex"),
        ("index new good.jsonl --language xx", "language must be"),
        ("search missing owl", "missing: No such file"),
        ("search docs owl -k 0", "'-k'"),
        ("search docs owl -k many", "'-k'"),
        ("search docs owl --where year>", "needs a value"),
        ("search docs", "QUERY"),
        ("search docs owl --language cs", "other settings"),
        ("search docs owl --semantic lsi", "other settings"),
        ("search good.jsonl owl --mode fuzzy", "mode must be"),
        ("index docs loop", "loop: Too many levels"),
        ("info ~nobody-at-all/docs", "does not exist"),
        ("info empty", "empty is not a collection"),
        ("delete docs a unknown", "'unknown'; nothing was deleted"),
        ("delete docs --source notes", "no document came from notes"),
        ("delete docs", "either ids or --source"),
        ("eval empty", "no BEIR folder"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(vicinal, command, cause):
    Collection.create("docs").add({"id": "a", "text": "owl"})
    Path("empty").mkdir()
    Path("loop").symlink_to("loop")
    Path("good.jsonl").write_text('{"id": "a", "text": "fox"}')
    Path("broken.jsonl").write_text('\n{"text": fox}')
    Path("typed.jsonl").write_text('{"text": {}}')

    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before, done = files(), vicinal(*command.split())
    assert (done.status > 0, done.out, done.err.count("\n")) == (True, "", 1)
    assert done.err.startswith("error: ")
    assert cause in done.err
    assert files() == before


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_document_cannot_give_the_terminal_orders(vicinal, options):
    evil = "\x1b]0;x\x07\x9b\u202e\r"
    Collection.create("docs").add({"id": evil, "title": evil, "text": f"owl {evil}", evil: evil})
    done = vicinal("search", "docs", "owl", *options)
    assert "owl" in done.out
    assert not set(done.out) & set("\x1b\x07\x9b\u202e\r")


def test_a_locale_that_is_not_unicode_works(sample):
    shutil.copytree(sample / "ru", "заметки")
    variables = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for arguments in (["index", "ёж", "заметки"], ["search", "ёж", "борщ", "--json"]):
        command = [sys.executable, "-m", "vicinal", *arguments]
        done = subprocess.run(command, env=variables, capture_output=True, check=True)
    assert b"borshch.txt" in done.stdout
    assert "заметки/borshch.txt" in Collection.open("ёж")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_and_highlights(sample):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "vicinal", "search", sample, "toner"]
    variables = os.environ | {"TERM": "xterm"}
    subprocess.run(command, stdout=theirs, stderr=theirs, env=variables, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "Reading" in shown
    assert "left" in shown
    assert "\x1b[1mtoner\x1b[0m" in shown


def test_search_by_meaning(vicinal, sample):
    shutil.copytree(sample / "en", "notes")
    Path("notes/leaves.txt").write_text("A pile of dry leaves and branches makes a nest.")
    vicinal("index", "docs", "notes")
    assert "needs vectors" in vicinal("topics", "docs").err
    assert vicinal("index", "docs", "notes", "--semantic", "lsi").status == 0
    for path, folder in (("docs", "notes/"), ("notes", "")):
        rows = vicinal("search", path, "November", "--mode", "hybrid", "--json").rows()
        assert [row["id"] for row in rows[:2]] == [f"{folder}hedgehogs.md", f"{folder}leaves.txt"]
        (row,) = vicinal("similar", path, f"{folder}leaves.txt", "-k", 1, "--json").rows()
        assert row["id"] == f"{folder}hedgehogs.md"
        (topic,) = vicinal("topics", path, "-n", 1, "--json").rows()
        assert f"+{topic['terms'][0][1]:.2f} {topic['terms'][0][0]}" in vicinal("topics", path).out
    assert "semantic    none" in vicinal("reindex", "docs", "--semantic", "none").out


def test_a_tilde_that_the_shell_left_is_the_home_folder(vicinal, sample, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    assert [vicinal("index", "~/docs", sample / "zh").status for _ in range(2)] == [0, 0]
    assert len(Collection.open("home/docs")) == 2


def test_a_bad_file_is_named_the_rest_is_indexed_and_the_status_says_so(vicinal, sample):
    shutil.copytree(sample / "en", "notes")
    Path("notes/scan.pdf").write_text("%PDF")
    done = vicinal("index", "docs", "notes")
    assert (done.status, len(Collection.open("docs"))) == (3, 3)
    assert done.err.startswith(f"error: notes{os.sep}scan.pdf: it is damaged")
    assert "hedgehogs.md" in vicinal("search", "notes", "hedgehog").out


def test_a_hit_says_where_it_is_and_a_slip_brings_a_suggestion(vicinal, sample):
    Path("rows.csv").write_text("id;text\n007;A hedgehog in a table\n")
    vicinal("index", "docs", sample / "en", "rows.csv")
    done = vicinal("search", "docs", "hedgehog wintr")
    assert "Did you mean: hedgehog winter" in done.err
    assert "007  rows.csv" in done.out
    (row,) = vicinal("search", "docs", "November", "--json").rows()
    assert row["file"].endswith("en/hedgehogs.md")
    assert [(p["heading"], p["line"]) for p in row["passages"]] == [("The winter", 6)]
    assert row["snippet"].startswith("The winter Hedgehogs")


def test_an_export_comes_back_the_same_through_standard_input(vicinal, sample):
    vicinal("index", "docs", sample)
    Collection.open("docs").add({"id": "x", "text": "\ud800\x1b\u2028", "n": [1, {"a": None}]})
    exported = vicinal("export", "docs").out.encode()
    command = [sys.executable, "-m", "vicinal", "index", "copy", "-"]
    subprocess.run(command, input=exported, check=True)
    assert list(Collection.open("copy")) == list(Collection.open("docs"))
    assert vicinal("export", "copy", "all.jsonl").status == 0
    assert Path("all.jsonl").read_bytes() == exported


def test_check_names_each_damaged_file(vicinal, sample):
    vicinal("index", "docs", sample, "--semantic", "lsi")
    assert vicinal("check", "docs").err == "docs is sound. It holds 9 documents.\n"
    (segment,), (model,) = Path("docs").glob("*.segment"), Path("docs").glob("*.model")
    segment.unlink()
    model.write_bytes(model.read_bytes()[:-1])
    done = vicinal("check", "docs")
    assert (done.status, segment.name in done.err, model.name in done.err) == (1, True, True)


def test_searching_a_large_folder_suggests_indexing_it(vicinal, sample, monkeypatch):
    assert "vicinal index" not in vicinal("search", sample, "owl").err
    monkeypatch.setattr("vicinal.cli.opening._MANY_FILES", 9)
    assert "vicinal index" in vicinal("search", sample, "owl").err
