"""LSI and indexing on Dask: two workers beside one, beside gensim, and past their memory."""

import shutil
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks.inputs import corpus_file, write_tenfold
from benchmarks.measuring import Report, best_times
from benchmarks.vector_space import (
    CHUNK,
    PRUNED,
    K,
    captured,
    gensim_lsi,
    in_seconds,
    pruned_matrix,
    race,
)
from vicinal import Collection
from vicinal.cluster import Cluster
from vicinal.features import Vectorizer
from vicinal.mapping import LSI
from vicinal.readers import Options

MEMORY_LIMITS = {"indexing": 640_000_000, "LSI": 1_000_000_000}  # bytes, for each of two workers


def run(report: Report, scratch: Path, names: list[str]) -> None:
    """Each job starts from the file, on workers that are running and have loaded their kernels."""
    source, matrix = corpus_file("en"), pruned_matrix()
    with Cluster(1) as one, Cluster(2) as two:
        clusters = {"one": one, "two": two}
        for cluster in clusters.values():
            _fit(cluster, corpus_file("ru"), "one-pass")
        times = best_times(
            {n: partial(_indexing, c, source, scratch) for n, c in clusters.items()}, 3
        )
        report.at_least(
            "indexing, 2 workers over 1", times["one"] / times["two"], 1.6, in_seconds(times)
        )
        in_memory = captured(matrix, LSI(K).fit(matrix).components_)
        for solver in ("multi-pass", "one-pass"):
            times, found = race(
                {n: partial(_fit, c, source, solver) for n, c in clusters.items()}, 2
            )
            gain, share = times["one"] / times["two"], captured(matrix, found["two"]) / in_memory
            report.at_least(f"{solver} LSI, 2 workers over 1", gain, 1.6, in_seconds(times))
            report.at_least(f"{solver} LSI, variance over that in memory", share, 0.99)
        write_tenfold("en", tenfold := scratch / "tenfold.jsonl")
        large, _ = race(
            {n: partial(_fit, c, tenfold, "multi-pass") for n, c in clusters.items()}, 1
        )
        gain = large["one"] / large["two"]
        report.at_least("multi-pass LSI of ten times as much", gain, 1.6, in_seconds(large))
    times |= race({"gensim": gensim_lsi}, 1)[0]
    report.at_least("one pass over gensim", times["gensim"] / times["two"], 4, in_seconds(times))


def run_past_memory(report: Report, scratch: Path, names: list[str]) -> None:
    """Rows are numbered, so that no copy repeats an id."""
    docs, options = Collection.create(scratch / "docs"), Options(id_field="none")
    write_tenfold("en", source := scratch / "source.jsonl")
    _past_memory(report, "indexing", source, lambda c, folder: c.sync(docs, folder, options).added)
    fit_past_memory(report, scratch)


def fit_past_memory(report: Report, scratch: Path) -> None:
    """Plain copies of en, as a worker must have room for the vocabulary."""
    source = Path(shutil.copy(corpus_file("en"), scratch))
    _past_memory(report, "LSI", source, lambda c, folder: _fit(c, folder, "multi-pass", 50).shape)


def _past_memory(report: Report, name: str, source: Path, job) -> None:
    (folder := source.with_name(name)).mkdir()
    copies = -(-4 * 2 * MEMORY_LIMITS[name] // source.stat().st_size)
    for number in range(copies):
        (folder / f"{number}.jsonl").hardlink_to(source)
    with Cluster(2, memory_limit=MEMORY_LIMITS[name]) as cluster:
        workers, began = cluster.client.nthreads().keys(), time.perf_counter()
        with Peaks() as peaks:
            result = job(cluster, folder)
        figures = f"{result} of {copies} files, in {time.perf_counter() - began:.0f} s; {peaks}"
        lost = len(workers - cluster.client.nthreads().keys())
        report.at_most(f"{name} of four times their memory, workers lost", lost, 0, figures)


class Peaks:
    """The most memory that no file backs: of this process, and of any that it started."""

    def __enter__(self) -> "Peaks":
        self.driver, self.worker, self._stop = 0, 0, threading.Event()
        threading.Thread(target=self._watch).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()

    def __str__(self) -> str:
        return f"driver {self.driver / 1e6:,.0f} MB, a worker {self.worker / 1e6:,.0f} MB"

    def _watch(self) -> None:
        while not self._stop.wait(0.2):
            with suppress(psutil.NoSuchProcess):
                self.driver = max(self.driver, heap(driver := psutil.Process()))
                self.worker = max(self.worker, *map(heap, driver.children()))


def heap(process: psutil.Process) -> int:
    memory = process.memory_info()
    return memory.rss - memory.shared


def _indexing(cluster: Cluster, source: Path, scratch: Path):
    shutil.rmtree(scratch / "docs", ignore_errors=True)
    return partial(cluster.sync, Collection.create(scratch / "docs"), source)


def _fit(cluster: Cluster, source: Path, solver: str, k: int = K):
    vectors = Vectorizer("sklearn", **PRUNED, max_features=100_000).fit_transform(
        cluster.read(source)
    )
    return LSI(k, solver=solver, chunk_size=CHUNK).fit(vectors).components_
