"""What every index must do, against a plain scan in NumPy."""

import pickle
import random
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from vicinal import VicinalError
from vicinal.neighbors import Flat, Forest, Graph, KDTree
from vicinal.store.files import checksum

BUILDS = {
    "flat": Flat.build,
    "sparse": lambda vectors, metric: Flat.build(sparse.csr_array(vectors), metric),
    "tree": KDTree.build,
    "tree of small leaves": partial(KDTree.build, leaf_size=3),
    "tree of points": partial(KDTree.build, leaf_size=1, split="rotation"),
    "graph": partial(Graph.build, recall=1, build_effort=16),
    "forest of trees": partial(Forest.build, recall=1, trees=2),
}
CASES = [
    pytest.param(build, metric, id=f"{name}, {metric}")
    for name, build in BUILDS.items()
    for metric in ("euclidean", "cosine", "inner-product")
    if "tree" not in name or metric != "inner-product"
]
every_build = pytest.mark.parametrize("build", BUILDS.values(), ids=BUILDS)


def distances(vectors, queries, metric):
    vectors, queries = vectors.astype(float), queries.astype(float)
    if metric == "euclidean":
        return np.linalg.norm(queries[:, None] - vectors, axis=2)
    if metric == "inner-product":
        return -queries @ vectors.T
    lengths = np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(vectors, axis=1))
    return 1 - queries @ vectors.T / np.where(lengths, lengths, 1)


@st.composite
def problems(draw):
    """Whole numbers give ties, duplicates and zero vectors."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    size, width = draw(st.sampled_from([0, 1, 2, 40, 1500])), draw(st.sampled_from([1, 3, 70]))
    shape, is_whole = (size + draw(st.sampled_from([1, 9])), width), draw(st.booleans())
    values = rng.integers(-1, 2, shape) if is_whole else rng.normal(1, rng.random(width), shape)
    values = values.astype(draw(st.sampled_from([np.float32, np.float64])))
    allowed = draw(st.sampled_from([None, rng.random(size) < 0.5, rng.random(size) < 0.01]))
    return values[:size], values[size:], allowed


@pytest.mark.parametrize(("build", "metric"), CASES)
@given(problem=problems(), k=st.sampled_from([1, 10, 2000]))
def test_the_nearest_rows_are_found_and_ties_go_by_row(build, metric, problem, k):
    vectors, queries, allowed = problem
    kept = np.arange(len(vectors)) if allowed is None else np.flatnonzero(allowed)
    index, expected = build(vectors, metric), distances(vectors, queries, metric)
    ids, found = index.search(queries, k, allowed=allowed)
    np.testing.assert_allclose(found, np.sort(expected[:, kept])[:, :k], 1e-6, 1e-6)
    np.testing.assert_allclose(found, np.take_along_axis(expected, ids, 1), 1e-6, 1e-6)
    assert np.isin(ids, kept).all()
    assert ((np.diff(found) > 0) | (np.diff(ids) > 0)).all()
    if metric != "cosine":
        order = np.argsort(expected[:, kept].astype(np.float32), kind="stable")
        assert (ids == kept[order[:, :k]]).all()
    assert index.search(queries[0], k, threads=1, allowed=allowed).ids.tolist() == ids[0].tolist()


@pytest.mark.parametrize(("build", "metric"), CASES)
@given(problem=problems(), radius=st.sampled_from([0, 0.3, 1, 9]))
def test_a_range_holds_just_the_rows_within_it(build, metric, problem, radius):
    vectors, queries, allowed = problem
    index = build(vectors, metric)
    everything = zip(*index.search(queries, 9999, allowed=allowed), strict=True)
    expected = [ids[found <= np.float32(radius)].tolist() for ids, found in everything]
    assert [ids.tolist() for ids, _ in index.within(queries, radius, allowed=allowed)] == expected
    assert index.within(queries[0], radius, allowed=allowed).ids.tolist() == expected[0]


@every_build
def test_thousands_of_equal_vectors(build):
    vectors = np.ones((50_000, 4))
    vectors[-1] = 2
    ids, found = build(vectors, "euclidean").search([[1] * 4, [2] * 4], 3)
    assert (ids.tolist(), found.tolist()) == ([[0, 1, 2], [49_999, 0, 1]], [[0, 0, 0], [0, 2, 2]])


@pytest.mark.parametrize(
    "build", [Flat.build, KDTree.build, partial(BUILDS["sparse"], metric="euclidean")]
)
@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 1e-3), (0, 1e-20), (0, 1e12)])
def test_values_far_from_one_lose_nothing(build, offset, unit):
    vectors = offset + unit * np.random.default_rng(0).random((3000, 5))
    vectors[7, 0] += 500 * unit
    rounded = distances(vectors, vectors[:20], "euclidean").astype(np.float32)
    expected = np.argsort(rounded, kind="stable")[:, :5]
    assert (build(vectors).search(vectors[:20], 5).ids == expected).all()


@every_build
def test_the_index_does_not_change_with_the_caller_s_array(build):
    vectors = np.eye(3, dtype=np.float32)
    index = build(vectors, "euclidean")
    vectors[:] = 0
    assert index.search([0, 1, 0], 1).distances.tolist() == [0]


@pytest.mark.parametrize(("build", "metric"), CASES)
def test_a_saved_index_answers_the_same_and_no_forgery_crashes(build, metric):
    vectors = np.random.default_rng(0).integers(-9, 9, (400, 3))
    index, path, rng = build(vectors, metric), Path("index"), random.Random(0)
    index.save(path)
    loaded, whole = type(index).load(path), path.read_bytes()
    np.testing.assert_equal(loaded.search(vectors), index.search(vectors))
    np.testing.assert_equal(
        pickle.loads(pickle.dumps(loaded)).search(vectors), index.search(vectors)
    )
    assert (len(loaded), loaded.dimensions, loaded.metric) == (400, 3, metric)
    path.unlink()
    path.write_bytes(whole[:-70] + whole[-69:])
    with pytest.raises(VicinalError, match="index is damaged"):
        type(index).load(path)
    refused = 0
    for _ in range(300):
        forged = bytearray(whole[:-16])
        forged[rng.randrange(rng.choice([1500, len(forged)]))] = rng.choice(b"\0\x7f\xff19")
        path.unlink()
        path.write_bytes(forged + checksum([forged]).encode())
        try:
            with np.errstate(all="ignore"):
                found = (
                    type(index).load(path).search(vectors[:9], 2, 1, 2, allowed=np.ones(400, bool))
                )
            assert found.ids.max() < 400
        except VicinalError:
            refused += 1
    assert refused > 10


@every_build
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda index: index.search([1, 2]), "2 dimensions, and the index has 3"),
        (lambda index: index.search([[1, 2, 3], [1, np.nan, 3]]), "row 1 of the queries has NaN"),
        (lambda index: index.search([1, 2, 1e300]), "beyond 1e"),
        (lambda index: index.search([[1, 2, 3], [1]]), "rows of numbers"),
        (lambda index: index.search("abc"), "rows of numbers"),
        (lambda index: index.search([1, 2, 3], 0), "k must be"),
        (lambda index: index.search([1, 2, 3], allowed=[0, 1, 2]), "3 booleans"),
        (lambda index: index.within([1, 2, 3], np.nan), "radius must be"),
    ],
)
def test_a_bad_query_names_the_cause(build, call, cause):
    with pytest.raises(VicinalError, match=cause):
        call(build(np.eye(3), "cosine"))


@every_build
def test_bad_vectors_name_the_cause(build):
    with pytest.raises(VicinalError, match="row 1 of the vectors has NaN"):
        build(np.array([[0, 1], [np.inf, 0]]), "cosine")
    with pytest.raises(VicinalError, match="metric must be one of"):
        build(np.eye(2), "manhattan")
