"""What each released format has stored still opens, and gives the answers that it gave."""

import json
import shutil
from pathlib import Path

import pytest

from vicinal import Collection, mapping, neighbors
from vicinal.errors import StoreError
from vicinal.ingest import sync
from vicinal.store import files, objects

from formats.freezing import SAMPLE, answers_of, load

HERE = Path(__file__).parent
STORED = [path for path in sorted(HERE.glob("[0-9]*/*")) if path.name != "answers.json"]


def assert_close(found, wanted):
    if isinstance(wanted, list):
        for pair in zip(found, wanted, strict=True):
            assert_close(*pair)
    else:
        assert found == (pytest.approx(wanted, abs=1e-4) if isinstance(wanted, float) else wanted)


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_it_gives_the_answers_that_it_gave(path):
    wanted = json.loads((path.parent / "answers.json").read_text("utf-8"))[path.name]
    assert_close(answers_of(path), wanted)


@pytest.mark.parametrize("version", range(1, files.FORMAT_VERSION + 1))
def test_an_old_collection_goes_on_living(version):
    shutil.copytree(SAMPLE, "sample")
    docs = load(shutil.copytree(HERE / str(version) / "lsi", Path("lsi")))
    before = list(docs), docs.search("спячка ежей 绿茶 hedgehogs ERR-1042", mode="keyword")
    assert docs.check() == []
    assert sync(docs, ["sample/en", "sample/ru", "sample/zh"]).unchanged == 7
    docs.reindex()
    assert (
        list(docs),
        docs.search("спячка ежей 绿茶 hedgehogs ERR-1042", mode="keyword"),
    ) == before


def test_each_kind_that_can_be_saved_is_there():
    kinds = {*mapping.__all__, *neighbors.__all__} - {"Mapping", "Index", "Neighbors"}
    assert kinds <= {path.name for path in (HERE / str(files.FORMAT_VERSION)).iterdir()}


def test_a_newer_version_is_refused_by_name(monkeypatch):
    newer = files.FORMAT_VERSION + 1
    with monkeypatch.context() as later:
        for module in (files, objects):
            later.setattr(module, "FORMAT_VERSION", newer)
        Collection.create("docs")
        neighbors.Flat.build([[1.0]], "cosine").save("Flat")
    for name in ("docs", "Flat"):
        with pytest.raises(StoreError, match=f"{name}.* has format version {newer}.* upgrade"):
            load(Path(name))
