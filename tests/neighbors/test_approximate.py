"""`Graph` and `Forest` where they are approximate, against `Flat`."""

from functools import cache

import numpy as np
import pytest

from vicinal import VicinalError
from vicinal.neighbors import Flat, Forest, Graph
from vicinal.neighbors.dense_scan import DenseScan

SIZE = 12_000
every_kind = pytest.mark.parametrize("kind", [Graph, Forest])


def clustered(width, dtype=np.float32, spread=3):
    """Rows and queries in clusters, each of which has few dimensions of its own."""
    rng = np.random.default_rng(width)
    centres, axes = spread * rng.normal(size=(40, width)), rng.normal(size=(40, 8, width)) / 3
    chosen, places = rng.integers(40, size=SIZE + 200), rng.normal(size=(SIZE + 200, 8))
    points = centres[chosen]
    for cluster in range(40):
        points[chosen == cluster] += places[chosen == cluster] @ axes[cluster]
    return points[200:].astype(dtype), points[:200].astype(dtype)


@cache
def built(kind):
    vectors, queries = clustered(50)
    return kind.build(vectors), vectors, queries


@pytest.fixture
def recall(monkeypatch):
    """Of a search that must not fall back on a scan, as that would prove nothing."""

    def measure(index, vectors, queries, k=10, **options):
        exact = Flat.build(vectors, index.metric).search(queries, k, **options).distances
        with monkeypatch.context() as patch:
            patch.delattr(DenseScan, "fill")
            patch.setattr(type(index), "_ROWS_PER_STEP", 16)
            found = index.search(queries, k, **options).distances
        return (found <= exact[:, -1:]).mean()

    return measure


@pytest.mark.parametrize(
    ("kind", "metric", "width", "dtype"),
    [
        (Graph, "euclidean", 2, np.float64),
        (Graph, "euclidean", 1100, np.float32),
        (Graph, "cosine", 130, np.float32),
        (Graph, "inner-product", 50, np.float32),
        (Forest, "euclidean", 3, np.float64),
        (Forest, "cosine", 130, np.float32),
    ],
)
def test_the_default_recall_holds(recall, kind, metric, width, dtype):
    vectors, queries = clustered(width, dtype)
    assert recall(kind.build(vectors, metric), vectors, queries) >= 0.95


@every_kind
@pytest.mark.parametrize(("offset", "unit", "spread"), [(1e9, 1, 3), (0, 1e-20, 3), (0, 1e9, 20)])
def test_no_scale_or_far_cluster_spoils_the_codes(recall, kind, offset, unit, spread):
    vectors, queries = (offset + unit * part for part in clustered(50, float, spread))
    assert recall(kind.build(vectors), vectors, queries) >= 0.95


@every_kind
@pytest.mark.parametrize("k", [1, 40])
def test_other_counts_keep_the_recall(recall, kind, k):
    assert recall(*built(kind), k) >= 0.95


@every_kind
def test_more_recall_takes_more_effort_and_is_reached(recall, kind):
    vectors, queries = clustered(50)
    index, efforts = kind.build(vectors, recall=0.5), []
    for wanted in (0.5, 0.995):
        efforts.append(index.calibrate(wanted, queries[:100]))
        assert recall(index, vectors, queries[100:]) >= wanted - 0.005
    assert efforts[0] < efforts[1] == index.effort
    index.save("index")
    assert kind.load("index").effort == index.effort


@every_kind
def test_distances_are_exact_and_no_answer_depends_on_the_batch(kind):
    index, vectors, queries = built(kind)
    ids, found = index.search(queries, effort=3, threads=2)
    exact = np.linalg.norm(vectors[ids].astype(float) - queries[:, None], axis=2)
    np.testing.assert_allclose(found, exact, 1e-7)
    assert [index.search(query, effort=3).ids.tolist() for query in queries] == ids.tolist()
    index.save("index")
    assert (kind.load("index").search(queries, effort=3).ids == ids).all()


@every_kind
def test_the_seed_decides_the_index_and_threads_do_not(kind):
    vectors = clustered(9)[0][:4000]
    first, second, other = (
        kind.build(vectors, seed=seed, threads=threads).contents()
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    )
    np.testing.assert_equal(first, second)
    assert not np.array_equal(first[0]["sketch.codes"], other[0]["sketch.codes"])


@every_kind
def test_a_wide_mask_keeps_the_recall(recall, kind):
    allowed = np.random.default_rng(0).random(SIZE) < 0.5
    assert recall(*built(kind), allowed=allowed) >= 0.95


@every_kind
@pytest.mark.parametrize("count", [0, 4, 300, SIZE // 2])
def test_a_mask_that_leaves_only_far_rows_gives_as_many_as_it_can(kind, count):
    index, vectors, queries = built(kind)
    allowed = np.zeros(SIZE, bool)
    allowed[np.argsort(-np.linalg.norm(vectors - queries[0], axis=1))[:count]] = True
    ids, found = index.search(queries, allowed=allowed)
    exact = Flat.build(vectors).search(queries, allowed=allowed).distances
    assert ids.shape == (len(queries), min(count, 10))
    assert allowed[ids].all()
    assert (found <= exact[:, -1:]).sum() >= 0.95 * found.size


@every_kind
def test_thousands_of_equal_and_zero_vectors_cost_no_recall(recall, kind):
    vectors, queries = clustered(50)
    vectors[1000:4000], vectors[5000:7000] = queries[0], 0
    index = kind.build(vectors, "cosine")
    assert recall(index, vectors, queries) >= 0.95
    assert index.search(queries[0], 3).ids.tolist() == [1000, 1001, 1002]
    assert index.search(queries[0], 2, allowed=np.arange(SIZE) > 3000).ids.tolist() == [3001, 3002]


@every_kind
def test_a_query_far_beyond_the_rows_gets_an_answer(kind):
    index = kind.build(clustered(9, float)[0] * 1e-100)
    assert index.search(np.full(9, 1e15)).distances == pytest.approx(3e15)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Graph.build(np.eye(3), recall=95), "recall must be a number from 0 to 1"),
        (lambda: Graph.build(np.eye(3), seed=-1), "seed must be"),
        (lambda: Graph.build(np.eye(3), build_effort=0), "build_effort must be"),
        (lambda: Graph.build(np.eye(3)).search([1, 2, 3], effort=0), "effort must be"),
        (lambda: Graph.build(np.eye(3)).calibrate(0.9, np.eye(3)[:0]), "no queries"),
        (lambda: Forest.build(np.eye(3), trees=0), "trees must be"),
        (lambda: Forest.build(np.eye(3), "inner-product"), "a forest's metric must be one of"),
    ],
)
def test_a_bad_setting_names_the_cause(call, cause):
    with pytest.raises(VicinalError, match=cause):
        call()


@every_kind
def test_rows_with_many_near_copies_do_not_flatter_the_calibration(kind):
    normal = np.random.default_rng(0).normal
    vectors = normal(size=(3000, 32)).repeat(12, axis=0) + 0.1 * normal(size=(36_000, 32))
    index, queries = kind.build(vectors), normal(size=(200, 32))
    exact = Flat.build(vectors).search(queries).distances
    assert (index.search(queries).distances <= exact[:, -1:]).mean() >= 0.95


def test_inner_products_may_point_away_from_all_rows(recall):
    rng = np.random.default_rng(0)
    vectors = rng.random((30_000, 16)) * np.exp(0.3 * rng.normal(size=(30_000, 1)))
    index, queries = Graph.build(vectors, "inner-product"), rng.normal(size=(200, 16))
    assert recall(index, vectors, queries) >= 0.95
