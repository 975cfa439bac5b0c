"""Search by meaning on the large corpora. These figures have no targets."""

import time
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.inputs import WORKLOADS, read_corpus
from benchmarks.measuring import Report, best_times, folder_size
from vicinal import Collection


def run(report: Report, scratch: Path, names: list[str]) -> None:
    for name in (name for name in names if WORKLOADS[name].language == name):
        _time(report, scratch / name, read_corpus(name), WORKLOADS[name].queries()[:128], "lsi")


def run_with_a_model(report: Report, scratch: Path, names: list[str]) -> None:
    """On a sample of en, and on one of ten times the size."""
    documents, queries = read_corpus("en"), WORKLOADS["en"].queries()[:128]
    for size in (3_000, 30_000):
        _time(report, scratch / f"{size}", Random(0).sample(documents, size), queries, "english")


def _time(report: Report, path: Path, documents: list, queries: list[str], semantic: str) -> None:
    Collection.create(semantic=semantic).add(documents[:1000])  # loads the kernels
    start, docs = time.perf_counter(), Collection.create(path, semantic=semantic)
    docs.add(documents)
    seconds, size = time.perf_counter() - start, folder_size(path) / 1e6
    report.note(f"{path.name} with vectors", f"built in {seconds:.1f} s, {size:.0f} MB")
    calls = {
        "semantic": partial(_each, partial(docs.search, mode="semantic"), queries),
        "hybrid": partial(_each, docs.search, queries),
        "hybrid in a batch": partial(docs.search_many, queries),
        "keyword feedback": partial(docs.search_many, queries, mode="keyword", feedback=True),
        "add": partial(_each, docs.add, queries),
    }
    times = best_times({job: lambda call=call: call for job, call in calls.items()}, 2)
    figures = ", ".join(f"{job} {t / len(queries) * 1e3:.2f}" for job, t in times.items())
    report.note(f"{path.name}, ms each", figures)


def _each(call, texts: list[str]) -> None:
    for text in texts:
        call(text)
