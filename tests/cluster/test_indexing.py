"""A sync on workers, against one in this process."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from vicinal import Collection, VicinalError
from vicinal.ingest import sync

QUERIES = ["owl nest", "ERR-1042", "ежи badun", '"the owl" -fox', "mi*"]


def assert_alike(there, here):
    assert list(there) == list(here)
    assert there.languages == here.languages
    for query in QUERIES:
        assert there.search(query, 20, "keyword", syntax=True) == here.search(
            query, 20, "keyword", syntax=True
        )
    assert there.check() == []


def sync_both(cluster, there, here, sources="files"):
    theirs, ours = cluster.sync(there, sources), sync(here, sources)
    assert repr(theirs) == repr(ours)
    assert_alike(there, here)
    return theirs


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def files(corpus, sample):
    shutil.copytree(sample / "en", "files")
    shutil.copy(corpus, "files/corpus.jsonl")


def test_it_keeps_in_step_as_one_process_does(cluster, files, rows):
    there, here = Collection.create("there"), Collection.create("here")
    assert sync_both(cluster, there, here).added == len(rows) + 3
    assert there.info()["segments"] > 1
    write_rows("files/corpus.jsonl", [*rows[5:2000], {"id": "d2500", "text": "new"}, *rows[2600:]])
    Path("files/bread.txt").rename("files/loaf.txt")
    Path("files/printer.txt").unlink()
    outcome = sync_both(cluster, there, here)
    assert (outcome.replaced, outcome.removed, outcome.moved) == (1, 605, 1)
    assert sync_both(cluster, there, here).read == 0
    assert sync(there, "files").read == 0


def test_repeated_ids_and_bad_rows_in_different_shares(cluster, files, rows):
    unnamed = [json.dumps({"text": row["text"]}) for row in rows]
    unnamed[10:10], unnamed[2500:2500] = ["", "{oops"], ["[1]"]
    Path("files/unnamed.jsonl").write_text("\r\n".join(unnamed))
    write_rows("files/corpus.jsonl", [*rows, rows[0] | {"text": "a second d0"}])
    there, here = Collection.create("there"), Collection.create("here")
    assert len(sync_both(cluster, there, here).problems) == 3
    write_rows("files/corpus.jsonl", rows[1:])
    write_rows("files/a.jsonl", [{"id": "d0", "text": "moved to an earlier file"}])
    sync_both(cluster, there, here)
    assert there.get("d0").text == "moved to an earlier file"


@pytest.mark.parametrize("semantic", ["lsi", "encoder"])
def test_workers_make_the_vectors(cluster, corpus, tiny, semantic, monkeypatch):
    setting = semantic if semantic == "lsi" else tiny / semantic
    there, here = (Collection.create(name, semantic=setting) for name in ("there", "here"))
    sync(here, corpus)
    for name in ("latent.Model.map_segment", "supplying.encode", "catching_up.encode"):
        monkeypatch.delattr(f"vicinal.collection.{name}")
    cluster.sync(there, corpus, wait=False)
    assert there.info()["pending"] == 0
    assert_alike(there, here)
    theirs, ours = ([docs.vector(f"d{i}") for i in range(0, 3000, 99)] for docs in (there, here))
    assert np.allclose(np.inner(theirs, theirs), np.inner(ours, ours), atol=2e-3)


@pytest.mark.parametrize("at", [1, 3])
def test_a_killed_worker_changes_nothing(cluster, files, sabotage, at):
    sabotage(at)
    sync_both(cluster, Collection.create("there"), Collection.create("here"))


def test_a_failed_job_publishes_nothing(cluster, files, rows):
    docs = Collection.create("docs")
    cluster.sync(docs, "files")
    before = list(docs), Path("docs/manifest.json").read_bytes()
    Path("files/bread.txt").unlink()
    write_rows("files/corpus.jsonl", [row | {"n": -1} for row in rows])

    def fail(done, total):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cluster.sync(docs, "files", on_progress=fail)
    assert (list(docs), Path("docs/manifest.json").read_bytes()) == before
    assert docs.check() == []


def test_what_workers_cannot_reach_is_refused(cluster, files):
    with pytest.raises(VicinalError, match="in a folder"):
        cluster.sync(Collection.create(), "files")
    with pytest.raises(VicinalError, match="standard input"):
        cluster.sync(Collection.create("docs"), "-")
