"""Search on shards, against the same in one process."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from vicinal import Collection

QUERIES = [
    *("owl nest owls", "ERR-1042", "the of", "ежи 刺猬", "unknown", "", "bada kefor"),
    *('"the owl" -fox', "+nest -mi* to*", '-"owl fox" err', "+rare owl", "+the -of ERR-10*"),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory, rows):
    docs = Collection.create(tmp_path_factory.mktemp("shards") / "docs", semantic="lsi")
    docs.add(rows[:1500])
    docs.add(
        [{"id": f"p{i}", "passages": [r["text"] for r in rows[i : i + 3]]} for i in range(200)]
    )
    docs.add([*rows[1500:], {"id": "last", "text": "rare owl", "n": 1}])
    docs.delete([f"d{i}" for i in range(0, 3000, 11)])
    return docs.path


@pytest.fixture
def both(cluster, path):
    return cluster.open(path), Collection.open(path)


@pytest.mark.parametrize("mode", ["keyword", "semantic", "hybrid"])
@pytest.mark.parametrize("where", [None, "n >= 3", {"id": "last"}])
@pytest.mark.parametrize("feedback", [False, True])
def test_hits_and_scores_are_the_same(both, mode, where, feedback):
    for k, syntax in ((1, False), (10, True), (5000, True)):
        theirs, ours = (
            docs.search_many(QUERIES, k, mode, where, syntax=syntax, feedback=feedback)
            for docs in both
        )
        assert theirs == ours
        assert any(ours)


def test_the_workers_do_the_searching(both, cluster):
    sharded, _ = both
    assert sharded.search("owl")
    assert all(cluster.client.run(lambda dask_worker: len(dask_worker.state.actors)).values())
    assert not sharded._ranker().searcher._lexicon.lists.used[0]


def test_all_else_is_the_same(both):
    def answers(docs):
        return [
            docs.search("owl ERR-1042").to_dicts(),
            *(docs.similar(id_, where="n < 5") for id_ in ("d1", "p7", "last")),
            docs.search_vector(np.ones(192)),
            docs.explain("owl ERR-1042", "p7"),
            docs.facets("nest", mode="keyword"),
            docs.suggest("nset"),
        ]

    assert answers(both[0]) == answers(both[1])


def test_it_sees_each_commit_from_any_thread(cluster):
    plain = Collection.create("docs")
    sharded = cluster.open("docs")
    assert not sharded.search("owl")
    with ThreadPoolExecutor(3) as pool:
        for number in range(1, 20):
            searches = [pool.submit(sharded.search, "owl", 50) for _ in range(3)]
            plain.add({"id": number, "text": f"owl {'fox ' * number}"})
            assert all(len(each.result()) in (number - 1, number) for each in searches)
    assert sharded.search("owl") == plain.search("owl")
    assert sharded.similar(3) == plain.similar(3)


@pytest.mark.parametrize(("at", "is_killed"), [(1, True), (4, True), (4, False)])
def test_a_lost_worker_changes_nothing(both, sabotage, at, is_killed):
    """The first wait is for the shards to open, and the fourth for their hits."""
    sabotage(at, is_killed)
    assert both[0].search("owl nest", 50) == both[1].search("owl nest", 50)
