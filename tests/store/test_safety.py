"""Commits, rival processes, and files that are not as they were written."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from vicinal import Collection, VicinalError
from vicinal.store.arrays import ArrayFile
from vicinal.store.files import parse_manifest, write_manifest
from vicinal.store.folders import DiskFolder

WRITER = """
import itertools, vicinal
docs = vicinal.Collection.open("docs")
for version in itertools.count():
    docs.add({"id": n, "text": f"owl v{version}"} for n in range(20))
    print(flush=True)
"""


@pytest.fixture
def docs():
    collection = Collection.create("docs", "en")
    collection.add({"id": n, "text": f"owl {'fox ' * n} w{n}", "n": n} for n in range(20))
    return collection


def test_a_reader_sees_whole_commits_while_a_writer_works_and_after_it_is_killed(docs):
    docs.add({"id": n, "text": "owl"} for n in range(20))
    seen = set()
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            while len(seen) < 20 and writer.poll() is None:
                texts = [hit.text for hit in docs.search("owl", 99)]
                assert texts == texts[:1] * 20
                seen.add(texts[0])
        finally:
            writer.kill()
    assert len(seen) == 20
    assert len({document.text for document in Collection.open("docs")}) == 1
    assert docs.add("the lock is free") == 1


def test_rival_writers_lose_nothing(docs):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Collection.open("docs").add(f"text {n}"), range(40)))
    assert len(docs) == 60


def test_a_writer_that_waits_too_long_says_so(docs, monkeypatch):
    monkeypatch.setattr("vicinal.store.folders.LOCK_SECONDS", 0.05)
    with DiskFolder(Path("docs")).lock(), ThreadPoolExecutor() as pool:
        assert "another writer" in str(pool.submit(docs.add, "waits").exception())


def test_a_change_from_within_a_change_is_refused_at_once(docs):
    with pytest.raises(VicinalError, match="from within"):
        docs.add(str(Collection.open("docs").delete(n)) for n in range(3))
    assert len(docs) == 20


def test_threads_read_whole_commits_during_writes_and_merges(docs):
    def write():
        for version in range(40):
            docs.add({"id": n, "text": f"owl v{version}"} for n in range(20))
            docs.add(f"filler {version}")

    docs.add({"id": n, "text": "owl"} for n in range(20))
    with ThreadPoolExecutor(3) as pool:
        writing = pool.submit(write)

        def read(collection):
            while not writing.done():
                texts = [hit.text for hit in collection.search("owl", 99)]
                assert (texts, collection.check()) == (texts[:1] * 20, [])

        list(pool.map(read, [docs, Collection.open("docs")]))
    assert (writing.exception(), len(docs)) == (None, 60)


def test_a_commit_ends_only_once_every_reader_would_see_it(docs, monkeypatch):
    monkeypatch.setattr("vicinal.store.folders.STAMP_SECONDS", 0.2)  # far longer than one takes
    reader = Collection.open("docs")
    for count in range(21, 24):
        docs.add(f"text {count}")
        assert len(reader) == count


def test_an_id_far_longer_than_the_others_comes_back_whole(docs):
    docs.add([{"id": "x" * 4096, "text": "lynx"}, *({"id": n, "text": "a"} for n in range(900))])
    assert docs.search("lynx", 1).ids == ["x" * 4096]


@pytest.mark.parametrize("name", ["ids.bounds", "terms.bounds", "texts.block_bounds"])
def test_bounds_that_lead_outside_a_segment_are_not_followed(docs, name):
    (path,) = Path("docs").glob("*.segment")
    file = ArrayFile("", bytearray(path.read_bytes()))
    file.array(name, np.uint32)[:-1] += 1 << 31  # which keeps the lengths right
    path.unlink()
    path.write_bytes(file.content)
    opened = Collection.open("docs")
    if name == "terms.bounds":
        assert not opened.search("owl fox")
    else:
        with pytest.raises(VicinalError, match=f"{path.name} is damaged"):
            opened.search("owl fox").to_dicts()


def test_a_path_may_be_in_any_script():
    Collection.create("ёж/刺猬 ř").add("owl")
    assert len(Collection.open(Path("ёж/刺猬 ř")).search("owl")) == 1


def test_only_a_collection_opens_and_only_an_unused_folder_is_created(docs):
    Path("notes").mkdir()
    Path("notes/mine.txt").touch()
    for call, path, cause in [
        (Collection.open, "missing", "does not exist"),
        (Collection.open, "notes", "not a collection"),
        (Collection.create, "notes", "not empty"),
        (Collection.create, "notes/mine.txt", "is a file"),
        (Collection.create, "docs", "collection already"),
        (Collection.create, "", "needs a path"),
    ]:
        with pytest.raises(VicinalError, match=cause):
            call(path)
    assert not Path("missing").exists()
    assert [path.name for path in Path("notes").iterdir()] == ["mine.txt"]


def test_a_newer_format_is_refused_by_its_number(docs):
    manifest = Path("docs/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"vicinal": 99}))
    with pytest.raises(VicinalError, match="format version 99"):
        Collection.open("docs")


def test_a_stranger_s_collection_reads_nothing_outside_its_folder(docs):
    folder, (segment,) = DiskFolder(Path("docs")), Path("docs").glob("*.segment")
    segment.symlink_to(segment.rename(segment.name).resolve())
    with pytest.raises(VicinalError, match="not a plain file"):
        Collection.open("docs")
    content = parse_manifest(folder, folder.manifest())
    content["segments"][0]["file"][0] = f"../{segment.name}"
    write_manifest(folder, content)
    with pytest.raises(VicinalError, match="foreign file"):
        Collection.open("docs")


@pytest.mark.parametrize("pattern", ["*.segment", "*.deleted", "manifest.json"])
def test_a_cut_or_missing_file_is_named(docs, pattern):
    docs.delete(3)
    (path,) = Path("docs").glob(pattern)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(VicinalError, match=f"{path.name} is damaged"):
        Collection.open("docs")
    path.unlink()
    with pytest.raises(VicinalError, match=path.name):
        Collection.open("docs")


def test_no_damage_to_a_segment_crashes_a_search_or_is_copied_on(docs):
    docs.delete(3)
    (path,), rng, refused = Path("docs").glob("*.segment"), random.Random(0), 0
    whole = path.read_bytes()
    for _ in range(1500):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= rng.choice([1, 0x10, 0x80, 0xFF])
        path.unlink()
        path.write_bytes(damaged)
        try:
            opened = Collection.open("docs")
            for query in ("owl fox w7", '"fox fox" w1*'):
                for hit in opened.search(query, where="n > 2", syntax=True):
                    assert isinstance(hit.snippet, str)
        except VicinalError as error:
            refused += path.name in str(error)
    assert refused > 300
    with pytest.raises(VicinalError, match="damaged"):
        Collection.open("docs").compact()
