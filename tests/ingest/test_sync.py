"""Keeping a collection in step with files."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vicinal import Collection
from vicinal.ingest import Outcome, forget, pool, sync
from vicinal.ingest.sources import find_sources
from vicinal.readers import Options


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")


def texts(docs):
    return {document.id: document.text for document in docs}


@pytest.fixture
def docs():
    write({"notes/a.txt": "owl", "notes/sub/b.md": "fox", "notes/t.csv": "id,text\n1,bat\n2,cat"})
    collection = Collection.create("docs")
    assert sync(collection, "notes") == Outcome(added=4, read=3)
    return collection


def test_it_adds_replaces_and_removes_and_leaves_other_documents(docs):
    write({"other/c.txt": "elk"})
    sync(docs, "other")
    docs.add({"id": "notes/mine", "text": "added by a program"})
    write({"notes/a.txt": "owk", "notes/t.csv": "id,text\n3,rat\n1,bat", "notes/new.txt": "hen"})
    shutil.rmtree("notes/sub")
    assert sync(docs, "./notes/") == Outcome(2, 1, 2, read=3)
    assert sorted(texts(docs)) == [
        "1",
        "3",
        "notes/a.txt",
        "notes/mine",
        "notes/new.txt",
        "other/c.txt",
    ]
    assert [(hit.id, hit.file) for hit in docs.search("rat")] == [("3", "notes/t.csv")]
    assert docs.search("program")[0].file is None


def test_unchanged_files_are_not_read_and_nothing_is_written(docs, monkeypatch):
    for path in Path("notes").rglob("*"):
        os.utime(path, (1e9, 1e9))
    assert sync(docs, "notes") == Outcome(unchanged=3)
    manifest = Path("docs/manifest.json").stat()
    monkeypatch.delattr("vicinal.ingest.changes.checksum_of")
    assert sync(docs, "notes") == Outcome(unchanged=3)
    assert Path("docs/manifest.json").stat().st_mtime_ns == manifest.st_mtime_ns


def test_a_change_that_keeps_the_size_and_the_time_is_seen(docs):
    os.utime("notes/a.txt", (1e9, 1e9))
    sync(docs, "notes")
    time.sleep(0.02)
    write({"notes/a.txt": "emu"})
    os.utime("notes/a.txt", (1e9, 1e9))
    assert sync(docs, "notes").replaced == 1


def test_a_document_deleted_by_hand_comes_back_and_merges_forget_nothing(docs):
    docs.delete(["2", "notes/a.txt"])
    docs.compact()
    assert b"a.txt" not in b"".join(path.read_bytes() for path in Path("docs").iterdir())
    docs.reindex()
    assert sync(docs, "notes") == Outcome(added=2, read=2, unchanged=1)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda: shutil.rmtree("notes"), "notes: No such file"),
        (lambda: (shutil.rmtree("notes"), Path("notes").mkdir()), "notes: it holds no file"),
        (lambda: Path("notes/a.txt").write_bytes(bytes(range(256))), "a.txt: it is not text"),
        (
            lambda: write({"notes/t.csv": "id,text\n1,bat\n2,cat,dog"}),
            "t.csv, line 3: it has 3 cells",
        ),
        (lambda: write({"notes/t.csv": 'id,text\n1,bat\n"2,cat'}), "line 3: its quotes"),
        (lambda: write({"notes/t.csv": ""}), "t.csv: it is empty"),
    ],
)
def test_what_is_missing_or_unreadable_deletes_nothing_and_is_reported_each_time(docs, harm, cause):
    before = texts(docs)
    harm()
    for _ in range(2):
        assert cause in str(*sync(docs, "notes").problems)
        assert texts(docs) == before


def test_a_folder_that_cannot_be_listed_deletes_nothing(docs, monkeypatch):
    def scandir(path, plain=os.scandir):
        if str(path).endswith("sub"):
            raise PermissionError(13, "Permission denied")
        return plain(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert "sub: Permission denied" in str(*sync(docs, "notes").problems)
    assert len(docs) == 4


def test_a_repeated_id_is_reported_and_the_first_row_keeps_it(docs):
    write({"notes/u.csv": "id,text\n2,rival\n5,first\n5,second"})
    for _ in range(2):
        assert [str(problem).replace(os.sep, "/") for problem in sync(docs, "notes").problems] == [
            "notes/u.csv, line 2: the id '2' is also that of notes/t.csv",
            "notes/u.csv, line 4: the id '5' is also that of notes/u.csv, line 3",
        ]
        assert (docs.get("2").text, docs.get("5").text) == ("cat", "first")
    assert sync(docs, "notes/u.csv", Options(id_field="none")) == Outcome(3, 0, 1, read=1)
    assert docs.get("notes/u.csv:1").metadata == {"id_": 2}


@pytest.mark.parametrize("other", ["notes/s.csv", "notes/u.csv"])
def test_a_row_may_move_to_another_file(docs, other):
    write({"notes/t.csv": "id,text\n1,bat", other: "id,text\n2,cat"})
    assert (sync(docs, "notes").problems, docs.search("cat")[0].file) == ([], other)


def test_a_renamed_file_and_a_moved_folder_are_not_read_again(docs):
    write({"notes/rows.csv": "text\nelk", "notes/old.txt": "emu", "notes/edited.txt": "yak"})
    sync(docs, "notes")
    Path("notes/a.txt").rename("notes/birds.txt")
    assert sync(docs, "notes") == Outcome(moved=1, unchanged=5)
    assert docs.search("birds").ids == ["notes/birds.txt"]
    Path("notes").rename("kept")
    Path("kept/old.txt").unlink()
    write({"kept/edited.txt": "yaks"})
    assert sync(docs, "kept") == Outcome(added=1, removed=2, read=1, moved=4)
    sync(fresh := Collection.create("fresh"), "kept")
    assert {d.id: d for d in docs} == {d.id: d for d in fresh}
    assert docs.search("cat")[0].file == "kept/t.csv"


def test_an_id_stays_with_its_file_until_that_is_read_without_it(docs):
    docs.add({"id": "9", "text": "mine"})
    write({"notes/r.csv": "id,text\n1,rival\n9,rival"})
    for owner in ("", "id,text\n1,bat\n2,edited"):
        write({"notes/t.csv": owner})
        assert "also that of notes/t.csv" in str(sync(docs, "notes").problems[0])
        assert (docs.get("1").text, docs.get("9").text) == ("bat", "mine")
    Path("notes/t.csv").unlink()
    assert len(sync(docs, "notes/r.csv").problems) == 2
    assert forget(docs, "notes/t.csv") == 2
    assert (len(sync(docs, "notes/r.csv").problems), docs.get("1").text) == (1, "rival")


def test_one_shared_file_does_not_make_a_folder_the_heir_of_another(docs):
    write({"a/licence.txt": "free", "a/thesis.txt": "mine", "b/licence.txt": "free"})
    sync(docs, "a")
    shutil.rmtree("a")
    assert sync(docs, "b").removed == 0


@pytest.mark.parametrize("rules", ["*\n!*/\n!*.md", "s/**\n!s/**/\n!s/**/*.md\n/[a-c].txt  "])
def test_a_gitignore_may_list_what_to_keep(rules):
    kept = ["n/c.md", "n/s/a.md", "n/s/t/b.md"]
    write(dict.fromkeys([*kept, "n/c.txt", "n/s/t/d.txt"], "") | {"n/.gitignore": rules})
    assert list(find_sources(["n"], Path()).files) == kept


def test_a_copy_is_no_move(docs):
    shutil.copytree("notes/sub", "copy")
    assert sync(docs, "copy") == Outcome(added=1, read=1)
    assert len(docs) == 5


def test_what_is_hidden_ignored_or_outside_is_left_out():
    kept = ["repo/notes/a.txt", "repo/notes/keep.log.txt", "repo/notes/sub/b.md"]
    others = [
        ".c.txt",
        ".d/e.txt",
        "~$f.docx",
        "g.png",
        "x.log.txt",
        "build/h.txt",
        "sub/i.txt",
        "j.txt",
    ]
    write(dict.fromkeys([*kept, *(f"repo/notes/{name}" for name in others), "secret/k.txt"], ""))
    write({"repo/.gitignore": "*.log.txt\nbuild/\n!\n", "repo/.git/info/exclude": "j.txt"})
    write({"repo/notes/.gitignore": "!keep.*\r\n", "repo/notes/sub/.gitignore": "/i.txt"})
    for link, target in [("l.txt", "secret/k.txt"), ("m", "secret"), ("n.txt", kept[0])]:
        Path("repo/notes", link).symlink_to(Path(target).resolve())
    Collection.create("repo/notes/docs")
    assert (
        list(find_sources(["repo/notes/sub/..", Path("repo/notes").resolve()], Path()).files)
        == kept
    )
    assert list(find_sources(["repo/notes/build"], Path()).files) == ["repo/notes/build/h.txt"]


def test_a_file_that_becomes_ignored_goes_unless_it_was_named_itself(docs):
    write({"notes/.gitignore": "sub/", "notes/.hidden.txt": "elk"})
    sync(docs, "notes/.hidden.txt")
    assert sync(docs, "notes").removed == 1
    assert "notes/.hidden.txt" in docs


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("ctypes.string_at(0)", "it crashed its reader"), ("sum(range(10**12))", "more than 3 s")],
)
def test_a_file_that_crashes_or_hangs_its_reader_harms_no_other(docs, monkeypatch, fault, cause):
    fault = f"import ctypes, vicinal.readers.prose as p; p.read_rest = lambda _: {fault}; "
    monkeypatch.setattr("vicinal.ingest.pool._START", fault + pool._START)
    write({"notes/c.txt": "elk", "notes/d.rst": "bad", "notes/e.txt": "emu"})
    outcome = sync(docs, "notes", time_limit=3)
    assert (
        outcome.added,
        f"d.rst: {cause}" in str(*outcome.problems).replace("reading it takes ", ""),
    ) == (2, True)


def test_an_interrupted_run_keeps_its_batches_and_goes_on_from_them(monkeypatch):
    monkeypatch.setattr("vicinal.ingest.batching.BATCH_SECONDS", 0)
    monkeypatch.setattr("vicinal.ingest.batching._PATIENCE", 0)
    write({"notes/a.txt": "owl", "notes/b.jsonl": f'{{"text": "{"fox " * 250}"}}\n' * 4000})
    docs, reports = Collection.create("docs"), iter(range(3))

    def interrupt(done, total):
        if next(reports, None) is None:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sync(docs, "notes", on_progress=interrupt)
    assert 1 < (kept := len(docs)) < 4001
    assert sync(docs, "notes") == Outcome(added=4001 - kept, read=1, unchanged=1)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_the_command_and_says_how_to_go_on(docs):
    command = [sys.executable, "-m", "vicinal", "index", "docs", "-"]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, preexec_fn=heeding, **pipes) as run:
        run.stdin.write(b" " * (1 << 20))  # which returns once it is being read
        run.stdin.flush()
        run.send_signal(signal.SIGINT)
        assert b"Run the same command" in run.communicate(timeout=60)[1]
    assert (run.returncode, len(docs)) == (130, 4)


NAMES = st.sampled_from(["a.txt", "b.txt", "sub/c.txt", "t.csv", "sub/u.csv"])
CONTENTS = st.lists(st.sampled_from(["owl", "fox", "bat"]), max_size=3).map("\n".join)


@settings(max_examples=15)
@given(st.lists(st.dictionaries(NAMES, CONTENTS, min_size=1), min_size=2, max_size=3))
def test_after_any_weeks_the_collection_holds_what_the_folder_does(weeks):
    docs = Collection.create()
    for files in weeks:
        shutil.rmtree("notes", ignore_errors=True)
        write({"notes/.keep": ""} | {f"notes/{name}": f"text\n{files[name]}" for name in files})
        sync(docs, "notes")
        expected = {f"notes/{n}": (n[-5], f"text\n{t}") for n, t in files.items() if "txt" in n}
        for name in files.keys() & {"t.csv", "sub/u.csv"}:
            rows = enumerate(files[name].split(), 1)
            expected |= {f"notes/{name}:{number}": ("", text) for number, text in rows}
        assert {document.id: (document.title, document.text) for document in docs} == expected
