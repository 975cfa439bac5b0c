"""The curves of the capacity plan: one shard's latency and memory by its size, and Dask's share."""

import os
import time
from itertools import islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks.clustering import heap
from benchmarks.inputs import WORKLOADS, write_tenfold
from benchmarks.measuring import Report, folder_size
from vicinal import Collection
from vicinal.cluster import Cluster
from vicinal.ingest import sync

SIZES = (250_000, 1_000_000, 2_000_000, 4_000_000)
QUERIES = {"keyword": 2000, "semantic": 300, "hybrid": 300}


def run(report: Report, scratch: Path, names: list[str]) -> None:
    write_tenfold("en", tenfold := scratch / "tenfold.jsonl")
    _overhead(report, scratch)
    docs = Collection.create(scratch / "docs", semantic="lsi")
    with tenfold.open("rb") as lines:
        for size in SIZES:
            (more := scratch / f"{size}.jsonl").write_bytes(
                b"".join(islice(lines, size - len(docs)))
            )
            sync(docs, more)
            report.note(f"{size:,} documents", f"{folder_size(docs.path) / 1e6:,.0f} MB on disk")
            _one_shard(report, docs.path)


def _one_shard(report: Report, path: Path) -> None:
    with Cluster(1) as cluster:
        (worker,) = map(psutil.Process, cluster.client.run(os.getpid).values())
        here, sharded = Collection.open(path), cluster.open(path)
        for mode, count in QUERIES.items():
            figures = [
                f"{name} {_latency(docs, mode, count)}"
                for name, docs in {"here": here, "on a worker": sharded}.items()
            ]
            resident = worker.memory_info().rss
            memory = f"heap {heap(worker) / 1e6:,.0f} MB, resident {resident / 1e6:,.0f} MB"
            report.note(f"  {mode}", "; ".join([*figures, memory]))


def _overhead(report: Report, scratch: Path) -> None:
    """With shards so small that searching them takes no time."""
    docs = Collection.create(scratch / "tiny", semantic="lsi")
    queries = WORKLOADS["en"].queries()
    for first in range(4):
        docs.add(queries[first:400:4])
    for workers in (1, 2, 4):
        with Cluster(workers) as cluster:
            sharded = cluster.open(docs.path)
            for mode in QUERIES:
                began, figures = time.process_time(), _latency(sharded, mode, 500)
                busy = (time.process_time() - began) / (2 * 500) * 1000
                report.note(
                    f"{workers} tiny shards, {mode}", f"{figures}; driver busy {busy:.2f} ms"
                )


def _latency(docs: Collection, mode: str, count: int) -> str:
    """Of queries that it has not seen, after as many others."""
    queries, times = WORKLOADS["en"].queries(), []
    for query in queries[: 2 * count]:
        began = time.perf_counter()
        docs.search(query, mode=mode)
        times.append(1000 * (time.perf_counter() - began))
    return "p50 {:.2f} ms, p99 {:.2f} ms".format(*np.percentile(times[count:], [50, 99]))
