"""A vectorizer and LSI on workers, against the same in one process."""

import operator
import os
from pathlib import Path

import dask
import dask.array
import dask.bag
import numpy as np
import pytest
from scipy import sparse

from vicinal import VicinalError
from vicinal.features import Vectorizer
from vicinal.mapping import LSI


def captured(matrix, lsi):
    return np.square(lsi.transform(matrix)).sum()


@pytest.fixture(scope="module")
def texts(rows):
    return [row["text"] for row in rows]


@pytest.fixture(scope="module")
def matrix(texts):
    return Vectorizer().fit_transform(texts)


def test_workers_read_every_row_once_and_in_order(cluster, corpus, rows):
    for field in ("id", "text"):
        chunks = list(cluster.read(corpus, field=field))
        assert len(chunks) > 1
        assert [value for chunk in chunks for value in chunk] == [row[field] for row in rows]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"preset": "sklearn", "min_df": 30, "max_features": 50},
        {"tf": "bm25"},
        {"scale": "min-max"},
    ],
)
def test_vocabulary_and_weights_are_the_same(cluster, corpus, texts, settings):
    here, there = Vectorizer(**settings), Vectorizer(**settings)
    found = sparse.vstack(list(there.fit_transform(cluster.read(corpus))))
    assert abs(found - here.fit_transform(texts)).max() < 1e-6
    assert there.vocabulary_ == here.vocabulary_
    assert there.n_documents_ == len(texts)


def test_all_partitions_are_read_as_one_language(cluster, sample):
    czech, english = ((sample / n).read_text("utf-8") for n in ("cs/jezci.md", "en/hedgehogs.md"))
    texts = [czech] * 200 + [english] * 200
    there = Vectorizer().fit(cluster.partitions(dask.bag.from_sequence(texts, npartitions=2)))
    assert there.vocabulary_ == Vectorizer(language="cs").fit(texts).vocabulary_


def test_multi_pass_agrees_with_the_solver_in_memory(cluster, corpus, matrix):
    vectors = Vectorizer().fit_transform(cluster.read(corpus))
    here, there = LSI(8).fit(matrix), LSI(8, solver="multi-pass").fit(vectors)
    assert np.allclose(there.singular_values_, here.singular_values_, rtol=1e-4)
    assert np.allclose(there.components_, here.components_, atol=2e-3)
    assert np.allclose(
        np.vstack(list(there.transform(vectors))), there.transform(matrix), atol=1e-5
    )


def test_one_pass_captures_nearly_as_much(cluster, corpus, matrix):
    vectors = Vectorizer().fit_transform(cluster.read(corpus))
    one_pass = LSI(20, solver="one-pass", chunk_size=500).fit(vectors)
    assert captured(matrix, one_pass) >= 0.99 * captured(matrix, LSI(20).fit(matrix))


@pytest.mark.parametrize("solver", ["multi-pass", "one-pass"])
def test_dask_arrays_and_delayed_matrices_some_of_them_empty(cluster, solver):
    dense = np.random.default_rng(0).normal(size=(90, 6))
    blocks = [dask.delayed(part) for part in np.split(dense, [0, 0, 40, 40, 80])]
    for given in (dask.array.from_array(dense, chunks=(10, 4)), blocks):
        found = LSI(6, solver=solver).fit(cluster.partitions(given))
        assert np.allclose(found.singular_values_, np.linalg.svd(dense)[1])


@pytest.mark.parametrize(("solver", "at"), [("one-pass", 1), ("one-pass", 2), ("multi-pass", 3)])
def test_a_killed_worker_changes_nothing(cluster, corpus, sabotage, solver, at):
    """The first wait is for the vocabulary, and the others for LSI."""
    texts = cluster.read(corpus)

    def fit():
        return LSI(8, solver=solver).fit(Vectorizer().fit_transform(texts)).components_

    usual = fit()
    sabotage(at)
    assert np.array_equal(fit(), usual)


@pytest.mark.parametrize("at", [1, 2])
def test_a_worker_killed_while_much_is_sent_to_it(cluster, sabotage, at):
    much, numbers = bytes(20 << 20), cluster.partitions([1, 2, 3])
    sabotage(at)
    assert numbers.fold(lambda items: sum(items) + much[0], operator.add) == 6


def test_bad_input_names_the_cause(cluster, corpus):
    Path("bad.jsonl").write_bytes(corpus.read_bytes() + b"{oops\n")
    Path("moving.jsonl").write_bytes(corpus.read_bytes())
    moving = cluster.read("moving.jsonl")
    os.utime("moving.jsonl", (0, 0))
    cases = {
        r"bad.jsonl, line 3001": lambda: Vectorizer().fit(cluster.read([corpus, "bad.jsonl"])),
        "changed while": lambda: list(moving),
        "No such file": lambda: cluster.read("absent.jsonl"),
        "standard input": lambda: cluster.read("-"),
        "no rows": lambda: LSI().fit(cluster.partitions([])),
        "NaN": lambda: LSI().fit(cluster.partitions([np.full((2, 2), np.nan)])),
        "2 features, and others 3": lambda: LSI().fit(cluster.partitions([np.eye(2), np.eye(3)])),
        "lanczos": lambda: LSI(solver="lanczos").fit(cluster.partitions([np.eye(2)])),
        "two dimensions": lambda: cluster.partitions(dask.array.ones(3)),
        "one column": lambda: cluster.partitions(dask.bag.from_sequence([{"a": 1}]).to_dataframe()),
        "a Dask bag": lambda: cluster.partitions("text"),
    }
    for cause, call in cases.items():
        with pytest.raises(VicinalError, match=cause):
            call()
