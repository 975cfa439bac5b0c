"""The exact neighbour indexes, beside FAISS, SciPy and pykdtree, on one thread."""

from functools import partial
from pathlib import Path

import faiss
import numpy as np
import pykdtree.kdtree
from scipy import spatial
from threadpoolctl import threadpool_limits

from benchmarks.inputs import LARGE
from benchmarks.measuring import Report, best_times
from vicinal.neighbors import Flat, KDTree


def fashion() -> list[np.ndarray]:
    return [np.load(LARGE / f"fashion-{name}.npy").astype("f4") for name in ("train", "test")]


def run_flat(report: Report, scratch: Path, names: list[str]) -> None:
    vectors, queries = fashion()
    race_with_faiss(report, Flat.build(vectors), vectors, queries, (3, 1))


def race_with_faiss(report: Report, ours, vectors, queries, targets: tuple[float, float]) -> None:
    theirs = faiss.IndexFlatL2(vectors.shape[1])
    theirs.add(vectors)
    searches = {"vicinal": partial(ours.search, threads=1), "FAISS": theirs.search}
    jobs = {
        "one query": (queries[:40, None], targets[0]),
        "a batch": (queries[None, :1000], targets[1]),
    }
    for job, (batches, target) in jobs.items():
        times = race({n: partial(_each, search, batches) for n, search in searches.items()})
        figures = shown(times, 1e3 / batches[..., 0].size, "ms a query")
        report.at_least(
            f"{type(ours).__name__}, {job}", times["FAISS"] / times["vicinal"], target, figures
        )


def run_kdtree(report: Report, scratch: Path, names: list[str]) -> None:
    for dimensions, count in ((3, 100_000), (8, 20_000)):
        points = np.random.default_rng(0).random((1_000_000 + count, dimensions))
        points, queries, job = points[count:], points[:count], f"KDTree in {dimensions} dimensions"
        kinds = {
            "vicinal": KDTree.build,
            "SciPy": spatial.KDTree,
            "pykdtree": pykdtree.kdtree.KDTree,
        }
        times = race({name: partial(build, points) for name, build in kinds.items()})
        report.at_least(f"{job}, build", times["SciPy"] / times["vicinal"], 1, shown(times, 1, "s"))
        trees = {name: build(points) for name, build in kinds.items()}
        calls = {"vicinal": partial(trees.pop("vicinal").search, queries, 10, 1)}
        calls |= {name: partial(tree.query, queries, 10) for name, tree in trees.items()}
        times = race(calls)
        ratio = min(times[name] for name in trees) / times["vicinal"]
        report.at_least(f"{job}, queries", ratio, 2, shown(times, 1e6 / count, "µs a query"))
        wrong = np.count_nonzero(~np.isclose(calls["vicinal"]()[1], calls["SciPy"]()[0], 1e-6, 0))
        report.at_most(f"{job}, distances that differ from SciPy's", wrong, 0)


def _each(search, batches: np.ndarray) -> None:
    for batch in batches:
        search(batch, 10)


def race(calls) -> dict[str, float]:
    with threadpool_limits(1):
        return best_times({name: lambda call=call: call for name, call in calls.items()}, 3)


def shown(times: dict[str, float], factor: float, unit: str) -> str:
    return (
        ", ".join(f"{name} {seconds * factor:.3g}" for name, seconds in times.items()) + f" {unit}"
    )
