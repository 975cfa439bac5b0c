"""`Graph` and `Forest` beside their peers: recall@10 against queries a second, on one thread."""

import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks.inputs import LARGE
from benchmarks.measuring import Report, best_times
from benchmarks.vector_peers import CONTENDERS, Built, K
from vicinal.neighbors import Flat, Forest, Graph

SETS = {"minilm": "cosine", "lsi": "cosine", "fashion": "euclidean"}
TITLES = {"minilm": "MiniLM", "lsi": "LSI", "fashion": "Fashion-MNIST"}
RECALL = 0.95
TARGETS = [
    ("Graph", "SymphonyQG", 1.5),
    ("Graph", "FAISS HNSW", 4),
    ("Graph", "FAISS FastScan", 3),
    ("Forest", "Annoy", 3),
]
PICTURE = Path("docs/recall.png")


class Point(NamedTuple):
    effort: int
    recall: float
    seconds: float  # for one query


class Problem:
    def __init__(self, name: str) -> None:
        parts = (np.load(LARGE / f"{name}-{part}.npy").astype("f4") for part in ("train", "test"))
        self.vectors, self.queries, self.metric = next(parts), next(parts)[:1000], SETS[name]
        nearest = Flat.build(self.vectors).search(self.queries, K).distances
        self._reach = nearest[:, -1:] * (1 + 1e-6) + 1e-6  # a row that ties with the tenth counts

    def recall(self, rows: np.ndarray) -> float:
        distances = np.linalg.norm(self.vectors[rows] - self.queries[:, None], axis=2)
        return float(((distances <= self._reach) & (rows >= 0)).mean())

    def sweep(self, built: Built) -> list[Point]:
        """Until recall is high, or stalls. Steps are small near the recall that targets name."""
        points, effort = list[Point](), built.least_effort
        while True:
            start, rows = time.perf_counter(), built.search(self.queries, effort)
            seconds, recall = (time.perf_counter() - start) / len(rows), self.recall(rows)
            is_stalled = len(points) > 2 and recall < points[-3].recall + 0.001
            points.append(Point(effort, recall, seconds))
            if recall > (0.99 if seconds < 1e-3 else RECALL) or is_stalled:
                return points
            effort = max(effort + 1, int(effort * (1.3 if 0.92 < recall < RECALL else 2)))


def run(report: Report, scratch: Path, names: list[str]) -> None:
    figure = Figure((13, 4.2), layout="constrained")
    for name, axes in zip(SETS, figure.subplots(1, len(SETS)), strict=True):
        problem = Problem(name)
        for kind in (Graph, Forest):
            kind.build(problem.vectors[:5000], problem.metric)  # loads the kernels
            found = kind.build(problem.vectors, problem.metric).search(problem.queries).ids
            report.at_least(f"{name}, {kind.__name__} by default", problem.recall(found), RECALL)
        _draw(axes, name, problem, _compare(report, scratch, name, problem))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(PICTURE, dpi=100)


def _compare(report: Report, scratch: Path, name: str, problem: Problem) -> dict[str, list[Point]]:
    """Returns each contender's curve, in the setting that is fastest at `RECALL`."""
    best, costs = dict[str, tuple[Built, list[Point]]](), {}
    for contender, builds in CONTENDERS.items():
        start = time.perf_counter()
        for number, built in enumerate(builds(problem.vectors, problem.metric)):
            if number == 0:
                costs[contender] = time.perf_counter() - start, built.size(scratch) / 1e6
            with threadpool_limits(1):
                curve = problem.sweep(built)
            report.note(
                f"{name}, {contender}, {built.setting}", f"{_at_recall(curve) * 1e6:.1f} µs"
            )
            if contender not in best or _at_recall(curve) < _at_recall(best[contender][1]):
                best[contender] = built, curve
    seconds = _race(problem, best)
    for ours, peer, target in TARGETS:
        figures = f"{1 / seconds[ours]:.0f} against {1 / seconds[peer]:.0f} queries/s"
        job = f"{name}, {ours} over {peer} ({best[peer][0].setting})"
        report.at_least(job, seconds[peer] / seconds[ours], target, figures)
    for job, ours, theirs in zip(
        ("seconds", "MB"), costs["Graph"], costs["SymphonyQG"], strict=True
    ):
        report.at_most(f"{name}, Graph's build in {job}", ours, theirs)
    report.note(
        f"{name}, builds", ", ".join(f"{c} {t:.1f} s {s:.0f} MB" for c, (t, s) in costs.items())
    )
    for contender in ("Graph", "SymphonyQG"):
        built, curve = best[contender]
        alone = partial(_one_by_one, built, problem.queries, _around_recall(curve)[-1].effort)
        each = best_times({"": lambda alone=alone: alone})[""] / len(problem.queries)
        report.note(f"{name}, {contender}, one query a call", f"{each * 1e6:.1f} µs")
    return {contender: curve for contender, (_, curve) in best.items()}


def _race(problem: Problem, best: dict[str, tuple[Built, list[Point]]]) -> dict[str, float]:
    """Time again, in turns, the points on both sides of `RECALL`."""
    calls = {
        (contender, point): partial(built.search, problem.queries, point.effort)
        for contender, (built, curve) in best.items()
        for point in _around_recall(curve)
        if point.seconds < 2e-3  # one sweep of a slower one takes long enough to even out
    }
    with threadpool_limits(1):
        times = best_times({key: lambda call=call: call for key, call in calls.items()})
    for (contender, point), seconds in times.items():
        curve = best[contender][1]
        curve[curve.index(point)] = point._replace(seconds=seconds / len(problem.queries))
    return {contender: _at_recall(curve) for contender, (_, curve) in best.items()}


def _around_recall(curve: list[Point]) -> list[Point]:
    above = next((i for i, point in enumerate(curve) if point.recall >= RECALL), None)
    return [] if above is None else curve[max(above - 1, 0) : above + 1]


def _at_recall(curve: list[Point]) -> float:
    """Seconds, by interpolation."""
    if not (points := _around_recall(curve)):
        return np.inf
    if points[-1].recall == 1:  # no point of the curve, but a scan that took over
        return points[-1].seconds
    return float(np.interp(RECALL, [p.recall for p in points], [p.seconds for p in points]))


def _one_by_one(built: Built, queries: np.ndarray, effort: int) -> None:
    for query in queries[:, None]:
        built.search(query, effort)


def _draw(axes, name: str, problem: Problem, curves: dict[str, list[Point]]) -> None:
    for contender, curve in curves.items():
        style = {"linewidth": 2.5} if contender in ("Graph", "Forest") else {"linestyle": "--"}
        recalls, rates = [p.recall for p in curve], [1 / p.seconds for p in curve]
        axes.plot(recalls, rates, marker=".", label=contender, **style)
    title = "{}, {:,} × {}".format(TITLES[name], *problem.vectors.shape)
    axes.set(title=title, xlabel="recall@10", ylabel="queries/s", yscale="log", xlim=(0.8, 1))
    axes.grid(alpha=0.3)
