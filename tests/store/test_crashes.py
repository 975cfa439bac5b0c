"""Whatever stops a writer, the collection holds the old commit or the new one.

`VICINAL_KILLS=200` makes the long run.
"""

import errno
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from vicinal import Collection, VicinalError
from vicinal.ingest import sync
from vicinal.store.files import parse_manifest, write_manifest
from vicinal.store.folders import DiskFolder


def change(step):
    """Documents to add or ids to delete; or neither, to compact. Small adds bring merges."""
    rng = random.Random(step)
    ids = [str(rng.randrange(3000)) for _ in range(rng.choice([1, 3, 40]))]
    kind = rng.choices(["add", "delete", "compact"], [24, 6, 1])[0]
    return {id_: f"owl w{id_} s{step}" for id_ in ids if kind == "add"}, ids * (kind == "delete")


def write_for_ever(first):
    docs = Collection.open("docs")
    for step in count(first):
        added, deleted = change(step)
        if added:
            docs.add({"id": id_, "text": text} for id_, text in added.items())
        else:
            docs.delete(deleted) if deleted else docs.compact()
        print(step, flush=True)


def after(state, step):
    added, deleted = change(step)
    return {id_: text for id_, text in (state | added).items() if id_ not in deleted}


def content(path="docs"):
    docs = Collection.open(path)
    assert docs.check() == []
    found = {document.id: document.text for document in docs}
    assert set(docs.search("owl", 9999, "keyword").ids) == set(found)
    return found


@pytest.mark.parametrize("semantic", [None, "lsi"])
def test_a_killed_writer_loses_no_acknowledged_commit(semantic):
    Collection.create("docs", "en", semantic)
    rng, state, step = random.Random(0), {}, 0
    for _ in range(int(os.environ.get("VICINAL_KILLS", 6)) // 2):
        with subprocess.Popen(
            [sys.executable, __file__, str(step)], stdout=subprocess.PIPE
        ) as writer:
            try:
                acknowledged = [writer.stdout.readline() for _ in range(rng.randint(2, 12))]
                time.sleep(rng.random() * 0.05)
            finally:
                writer.kill()
            acknowledged += writer.stdout.readlines()
        for step in map(int, acknowledged):
            state = after(state, step)
        found, step = content(), step + 1
        assert found in (state, after(state, step))
    assert len(state) > 10


class Faults:
    """Makes the `failing`-th write, sync or rename fail. A write fails halfway."""

    def __init__(self, patch, failing, code):
        self.steps, self.has_struck = count(), False
        self._failing, self._error = failing, OSError(code, os.strerror(code))
        for name in ("fsync", "replace", "utime"):
            patch.setattr(os, name, self._failing_at_times(getattr(os, name)))
        opening = self._failing_at_times(plain := Path.open)

        def open_(path, mode="r", *rest, **named):
            if mode != "xb":
                return plain(path, mode, *rest, **named)
            file = opening(path, mode)
            return Halfway(file, self._failing_at_times(file.writelines))

        patch.setattr(Path, "open", open_)

    def _failing_at_times(self, call):
        def attempt(*arguments, **named):
            if next(self.steps) == self._failing:
                self.has_struck = True
                raise self._error
            return call(*arguments, **named)

        return attempt


class Halfway:
    def __init__(self, file, write_rest):
        self._file, self._write_rest = file, write_rest
        self.flush, self.fileno = file.flush, file.fileno

    def writelines(self, pieces):
        whole = b"".join(pieces)
        self._file.write(whole[: len(whole) // 2])
        self._write_rest([whole[len(whole) // 2 :]])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()


CHANGES = {
    "merge": lambda docs: docs.add({"id": "new", "text": "owl new"}),
    "replace": lambda docs: docs.add({"id": "0-1", "text": "owl again"}),
    "delete": lambda docs: docs.delete(["0-2", "1-2"]),
    "compact": lambda docs: docs.compact(),
    "sync": lambda docs: sync(docs, "note.txt"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_failure_at_any_step_leaves_one_whole_commit(monkeypatch, name):
    Path("note.txt").write_text("owl in a file")
    base = Collection.create("base", "en", "lsi")
    for segment in range(6 + (name == "merge")):
        base.add({"id": f"{segment}-{n}", "text": f"owl w{n}"} for n in range(9))
    base.delete("0-0")
    CHANGES[name](done := Collection.open(shutil.copytree("base", "done")))
    assert (done.info()["segments"] == 1) == (name in ("merge", "compact"))
    old, new = content("base"), content("done")
    for failing in count():
        docs, code = Collection.open(shutil.copytree("base", "docs")), [errno.ENOSPC, errno.EIO]
        with monkeypatch.context() as patch:
            faults = Faults(patch, failing, code[failing % 2])
            try:
                CHANGES[name](docs)
                break
            except VicinalError as error:
                message = str(error)
        assert os.strerror(code[failing % 2]) in message
        assert content() in (old, new)
        CHANGES[name](docs)
        assert content() == new
        stored = sum(p.stat().st_size for p in Path("docs").iterdir() if "manifest" not in p.name)
        assert stored == docs.info()["bytes"]
        shutil.rmtree("docs")
    assert (faults.has_struck, failing >= 10) == (False, True)


def test_check_names_any_file_that_is_cut_or_has_a_bit_flipped(monkeypatch):
    monkeypatch.setattr("vicinal.collection.vectors.GRAPH_SIZE", 500)
    Path("rows.csv").write_text(
        "text\n" + "".join(f"owl a{n % 97} b{n % 89}\n" for n in range(3000))
    )
    sync(docs := Collection.create("docs", "en", "lsi"), "rows.csv")
    docs.add("one more owl")
    docs.delete("rows.csv:1")
    rng, paths = random.Random(0), sorted(set(Path("docs").iterdir()) - {Path("docs/writer.lock")})
    assert len(paths) == 8
    for path in paths:
        whole = path.read_bytes()
        for trial in range(40):
            damaged = bytearray(whole)
            at = rng.randrange(min(len(whole), 1500) if trial % 2 else len(whole))
            damaged[at] ^= 1 << rng.randrange(8)
            path.unlink()
            path.write_bytes(damaged if trial > 3 else whole[: at * bool(trial)])
            try:
                found = list(map(str, (opened := Collection.open("docs")).check()))
            except VicinalError as error:
                found = [str(error)]
            else:
                with suppress(VicinalError), np.errstate(all="ignore"):
                    assert all(hit.snippet != hit.file for hit in opened.search("owl a5"))
                    opened.suggest("owls ownl")
            assert [path.name in message for message in found] == [True]
        path.unlink()
        path.write_bytes(whole)


def test_check_finds_nonsense_that_has_a_right_checksum():
    Collection.create("docs").add(["owl", "fox"])
    manifest = parse_manifest(folder := DiskFolder(Path("docs")), folder.manifest())
    write_manifest(folder, manifest | {"segments": 2 * manifest["segments"]})
    assert "an earlier segment has one of its ids" in str(*Collection.open("docs").check())


if __name__ == "__main__":
    write_for_ever(int(sys.argv[1]))
