"""Search by meaning on the large corpora. These figures have no targets."""

import time
from functools import partial
from pathlib import Path

from benchmarks.inputs import WORKLOADS, read_corpus
from benchmarks.measuring import Report, best_times, folder_size
from vicinal import Collection


def run(report: Report, scratch: Path, names: list[str]) -> None:
    for name in (name for name in names if WORKLOADS[name].language == name):
        documents, queries = read_corpus(name), WORKLOADS[name].queries()[:128]
        Collection.create(semantic="lsi").add(documents[:1000])  # loads the kernels
        start, docs = time.perf_counter(), Collection.create(scratch / name, semantic="lsi")
        docs.add(documents)
        seconds, size = time.perf_counter() - start, folder_size(scratch / name) / 1e6
        report.note(f"{name} with vectors", f"built in {seconds:.1f} s, {size:.0f} MB")
        calls = {
            "semantic": partial(_each, partial(docs.search, mode="semantic"), queries),
            "hybrid": partial(_each, docs.search, queries),
            "hybrid in a batch": partial(docs.search_many, queries),
            "keyword feedback": partial(docs.search_many, queries, mode="keyword", feedback=True),
            "add": partial(_each, docs.add, queries),
        }
        times = best_times({job: lambda call=call: call for job, call in calls.items()}, 2)
        figures = ", ".join(f"{job} {t / len(queries) * 1e3:.2f}" for job, t in times.items())
        report.note(f"{name}, ms each", figures)


def _each(call, texts: list[str]) -> None:
    for text in texts:
        call(text)
