"""Stores one of everything, made from the sample, for later releases to open.

Run it once for each format version. It never writes over a folder.
"""

import json
import os
import shutil
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np

from vicinal import Collection, mapping, neighbors
from vicinal.classify import TextClassifier
from vicinal.collection import supplying, vectors
from vicinal.features import Vectorizer
from vicinal.ingest import sync
from vicinal.store.files import FORMAT_VERSION

SAMPLE = Path(__file__).resolve().parents[2] / "sample"
QUERIES = ["hedgehogs sleeping in winter", '"dry leaves" -milk', "ERR-1042", "спячка ежей", "绿茶"]
QUERIES += ["hedge*", "jizdenky na vlak"]
WORDS = ["owl", "bowl", "fowl", "hedge", "hedgehog", "ledge", "sledge", "wedge"]
METADATA = {
    "day": date(2024, 12, 31),
    "when": datetime(2024, 1, 2, 3, tzinfo=UTC),
    "all": (timedelta(1), Decimal("1.5"), UUID(int=1), 1 << 70, b"\0", None, [True, 0.5]),
}
_KINDS = {"Vectorizer": Vectorizer, "TextClassifier": TextClassifier}
_METRIC = ("PivotTable", "SparseMap", "FastMap", "MetricMap")


def points(count, seed):
    """Not from NumPy's generators, whose streams may change."""
    return np.sin(np.arange(seed, seed + 8 * count) ** 2).reshape(count, 8)


def load(path):
    """A saved object's file is named for its class."""
    if path.is_dir():
        return Collection.open(path)
    name = path.name.partition(".")[0]
    return (_KINDS.get(name) or getattr(neighbors, name, None) or getattr(mapping, name)).load(path)


def answers_of(path):
    """What it gives, as JSON values."""
    found, name = load(path), path.name.partition(".")[0]
    if isinstance(found, Collection):
        return _answers_of_collection(found)
    if name == "Vectorizer":
        return [found.vocabulary_, found.transform(QUERIES).data.tolist()]
    if name == "TextClassifier":
        return [found.predict(QUERIES).tolist(), found.predict_proba(QUERIES).tolist()]
    given = ["owls", "hedges"] if name in (*_METRIC, "FilterRefine") else points(3, 7001)
    if hasattr(found, "transform"):
        return np.asarray(found.transform(given)).tolist()
    return [part.tolist() for part in found.search(given, 3)]


def _answers_of_collection(docs):
    hits = docs.search_many(QUERIES, mode="keyword", syntax=True)
    hits.append(docs.search("note", mode="keyword", where="day = 2024-12-31"))
    if docs.has_vectors:
        hits += [docs.similar("note", 2)] * any(docs.vector("note"))
    if docs.info()["semantic"] == "lsi":
        hits.append(docs.search(QUERIES[0], 2))
    shown = [[[h.id, h.score, h.file, str(h.snippet)] for h in each] for each in hits]
    return [list(map(repr, docs)), docs.languages, shown]


def _store_collections():
    shutil.copytree(SAMPLE, "sample")
    for name, semantic, folders in (
        ("plain", None, ["cs"]),
        ("lsi", "lsi", ["en", "ru", "zh"]),
        ("own", "own", ["ru"]),
        ("encoded", "english", ["en"]),
    ):
        vectors.GRAPH_SIZE = 5 if name == "own" else 20_000
        docs = Collection.create(name, semantic=semantic)
        sync(docs, [f"sample/{folder}" for folder in folders])
        notes = [{"id": id_, "text": f"A {id_} on winter.", **METADATA} for id_ in ("note", *WORDS)]
        docs.add(notes, vectors=points(len(notes), 1) if semantic == "own" else None)
        docs.delete("owl")
        Path(name, "writer.lock").unlink(missing_ok=True)
    supplying.AT_ONCE = 0  # so that a segment is pending, and the vectors at hand are spare
    docs = Collection.open(shutil.copytree("encoded", "pending"))
    docs.add("Not encoded yet.", wait=False)
    docs.reindex(wait=False)
    Path("pending", "writer.lock").unlink(missing_ok=True)
    shutil.rmtree("sample")


def _store_objects():
    from scipy import sparse

    files = sorted(path for path in SAMPLE.rglob("*") if path.is_file())
    texts, labels = [f.read_text("utf-8") for f in files], [f.parent.name for f in files]
    rows, levenshtein = points(300, 1), {"metric": "levenshtein"}
    objects = {
        "Vectorizer": Vectorizer().fit(texts),
        "TextClassifier": TextClassifier().fit(texts, labels),
        "TextClassifier.lsi": TextClassifier(features="lsi").fit(texts[:4], labels[:4]),
        "Flat.sparse": neighbors.Flat.build(sparse.csr_matrix(rows * (rows > 0.5)), "cosine"),
        "FilterRefine": neighbors.FilterRefine.build(WORDS, mapping.PivotTable(2, **levenshtein)),
    }
    for name in ("LSI", "RandomProjection", "CoordinateSelection"):
        objects[name] = getattr(mapping, name)(3).fit(rows)
    for name in _METRIC:
        objects[name] = getattr(mapping, name)(2, **levenshtein).fit(WORDS)
    for name in ("Flat", "KDTree", "Graph", "Forest"):
        objects[name] = getattr(neighbors, name).build(rows, "euclidean")
    for name, each in objects.items():
        each.save(name)


if __name__ == "__main__":
    (folder := Path(__file__).resolve().parent / str(FORMAT_VERSION)).mkdir()
    os.chdir(folder)
    _store_collections()
    _store_objects()
    answers = {path.name: answers_of(path) for path in sorted(folder.iterdir())}
    Path("answers.json").write_text(json.dumps(answers, ensure_ascii=False), "utf-8")
