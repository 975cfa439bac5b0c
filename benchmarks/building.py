"""From documents to a committed collection: beside tantivy, and at ten times the size."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks import peers
from benchmarks.inputs import corpus_file, languages_of, read_corpus, write_tenfold
from benchmarks.measuring import Report, best_times, folder_size
from vicinal import Collection

THREADS = 2


def run(report: Report, scratch: Path, names: list[str]) -> None:
    for language in languages_of(names):
        documents = read_corpus(language)
        builds = {
            "vicinal": partial(_build, documents),
            "tantivy": partial(peers.Tantivy(language, documents).build, threads=THREADS),
        }
        times = best_times(
            {name: partial(_afresh, build, scratch / name) for name, build in builds.items()}
        )
        figures = ", ".join(f"{name} {seconds:.3f} s" for name, seconds in times.items())
        report.at_least(f"{language} build", times["tantivy"] / times["vicinal"], 2, figures)
        sizes = {name: folder_size(scratch / name) / 1e6 for name in builds}
        figures = ", ".join(f"{name} {size:.1f} MB" for name, size in sizes.items())
        report.at_most(f"{language} size", sizes["vicinal"] / sizes["tantivy"], 1.5, figures)


def run_at_scale(report: Report, scratch: Path, names: list[str]) -> None:
    """`vicinal index` on the corpus and on ten times as much. Times are less start-up."""
    for language in languages_of(names):
        tiny, tenfold = scratch / "tiny.jsonl", scratch / "tenfold.jsonl"
        tiny.write_text('{"text": "a hedgehog"}', "utf-8")
        write_tenfold(language, tenfold)
        (idle, _), (usual, _), (large, heap) = (
            min(_index(source, scratch / "scale") for _ in range(3))
            for source in (tiny, corpus_file(language), tenfold)
        )
        figures = f"{usual:.2f} s and {large:.2f} s, of which start-up {idle:.2f} s"
        report.at_most(f"{language} tenfold time", (large - idle) / (usual - idle), 12, figures)
        report.at_most(f"{language} tenfold peak heap, GB", heap / 1e9, 2)


def _build(documents: list[dict[str, str]], path: Path) -> None:
    Collection.create(path).add(documents, threads=THREADS)


def _afresh(build, path: Path):
    shutil.rmtree(path, ignore_errors=True)
    return partial(build, path)


def _index(source: Path, path: Path) -> tuple[float, int]:
    """Seconds, and the peak of resident memory that no file backs."""
    shutil.rmtree(path, ignore_errors=True)
    command = [sys.executable, "-m", "vicinal", "index", path, source]
    start, heap = time.perf_counter(), 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.status() != psutil.STATUS_ZOMBIE:
            with suppress(psutil.NoSuchProcess):
                memories = [each.memory_info() for each in (process, *process.children())]
                heap = max(heap, sum(memory.rss - memory.shared for memory in memories))
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, heap
