import gzip
import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from vicinal import VicinalError
from vicinal.features import Vectorizer
from vicinal.interchange import hse
from vicinal.neighbors import Flat


def pairs(neighbors):
    return pytest.approx(np.column_stack(neighbors), abs=1e-6)


def parsed(path):
    return json.loads(Path(path).read_bytes())


@pytest.fixture
def stop_words(data):
    return (data / "lab/stopwords.txt").read_text("utf-8").split()


def test_the_lab_s_own_files_load_answer_and_are_written_back(data, stop_words):
    files = [data / f"lab/{name}_state_example.json" for name in ("engine", "vectorizer")]
    engine, vectorizer = hse.read_engine(files[0]), hse.read_vectorizer(files[1], stop_words)
    assert vectorizer.transform(engine.documents).toarray() == pytest.approx(engine.vectors)
    assert engine.tree.root == (3, (2, (0, None, None), None), (1, None, None))
    query = vectorizer.transform(["Мои кот и собака не дружат!"]).toarray()[0]
    expected = np.array([(3, 0.328715), (1, 0.334240), (2, 0.354031), (0, 0.411713)])
    assert expected == pairs(engine.tree.search(query))
    assert expected == pairs(Flat.build(engine.vectors).search(query))
    assert expected[3:] == pairs(engine.tree.descend(query))
    assert np.zeros((1, 2)) == pairs(engine.tree.descend(engine.vectors[0]))
    hse.write_engine(engine, "engine")
    hse.write_vectorizer(vectorizer, "vectorizer")
    assert [parsed("engine"), parsed("vectorizer")] == list(map(parsed, files))
    hse.write_engine(engine._replace(tree=None), "engine")
    assert hse.read_engine("engine").tree is None


def test_the_articles_and_the_puzzles(data, stop_words):
    with gzip.open(data / "lab/articles.jsonl.gz") as lines:
        articles = list(map(json.loads, lines))
    names = np.array([int(article["_id"].removeprefix("article_")) for article in articles])
    vectorizer = Vectorizer("hse-tfidf", stop_words=stop_words)
    vectors = vectorizer.fit_transform(article["text"] for article in articles)
    tree, query = hse.lab_tree(vectors), vectorizer.transform(["Нижний Новгород"]).toarray()[0]
    puzzles = [np.loadtxt(data / f"lab/puzzles/{n}.txt", delimiter=",") for n in range(1, 6)]
    for index in (tree, Flat.build(vectors), Flat.build(vectors.toarray())):
        ids, distances = index.search(query, 4)
        assert names[ids].tolist() == [235, 154, 362, 540]
        assert distances == pytest.approx([2.798780, 2.992197, 2.992244, 2.992244], abs=1e-6)
        ids, distances = index.search(puzzles, 1)
        assert names[ids[:, 0]].tolist() == [16, 541, 81, 377, 142]
        expected = [1.907978, 2.632743, 2.174994, 1.927788, 2.364998]
        assert distances[:, 0] == pytest.approx(expected, abs=1e-6)
    assert np.array([(0, 3.149669)]) == pairs(tree.descend(query))


def engine_with(**changes):
    vectors = [{"len": 2, "elements": {"0": 1}}, {"len": 2, "elements": {}}]
    return json.dumps({"engine": {"documents": ["a", "b"], "document_vectors": vectors} | changes})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"engine": }', "line 2: not valid JSON"),
        ('{"engine": {}}', "lacks the key 'documents'"),
        ("[]", "not as the lab writes it"),
        (engine_with(documents=["a"]), "a vector for each document"),
        (engine_with(document_vectors=[{"len": 10**12}] * 2), "values at most"),
        (engine_with(document_vectors=[{"len": 1, "elements": {"-1": 1}}] * 2), "no axis -1"),
        (engine_with(tree={"root": None}), "not the one that its vectors give"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(content, cause):
    Path("bad.json").write_text(content)
    with pytest.raises(VicinalError, match=f"bad.json.*{cause}"):
        hse.read_engine("bad.json")


def test_the_example_does_the_whole_job(sample, monkeypatch, capsys):
    for name, text in {"a": "owls hunt", "b": "bread rises", "c": "foxes dig"}.items():
        Path(f"{name}.txt").write_text(text)
    monkeypatch.setattr(sys, "argv", ["hse_lab.py", ".", "Rises, bread!"])
    runpy.run_path(str(sample.with_name("examples") / "hse_lab.py"), run_name="__main__")
    shown = capsys.readouterr().out
    assert "['bread', 'rises']" in shown
    for way in ("every row", "one descent", "backtracking", "backtracking, reloaded"):
        assert f"{way}: b.txt 0.000000" in shown
    assert "3 documents: every row" in shown
