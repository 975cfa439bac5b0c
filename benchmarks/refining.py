"""Exact search through a mapping, beside FAISS's and RapidFuzz's scans, on one thread."""

import random
import string
import time
from pathlib import Path

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from benchmarks.inputs import read_corpus
from benchmarks.measuring import Report
from benchmarks.neighbours import fashion, race, race_with_faiss, shown
from vicinal.mapping import LSI, PivotTable
from vicinal.neighbors import FilterRefine, Flat


def run(report: Report, scratch: Path, names: list[str]) -> None:
    vectors, queries = fashion()
    index = _built(report, "Fashion-MNIST", vectors, LSI())
    ours, exact = index.search(queries[:1000]), Flat.build(vectors).search(queries[:1000])
    calls = f"in {index.distance_calls / 1000:.0f} calls a query"
    report.at_most("answers that differ from a scan's", (ours.ids != exact.ids).sum(), 0, calls)
    race_with_faiss(report, index, vectors, queries, (10, 2))

    texts, drawer = [row["text"] for row in read_corpus("en")[:100_000]], random.Random(0)
    index = _built(report, "passages", texts, PivotTable(16, "levenshtein"))
    typed = [_edited(text, drawer) for text in drawer.sample(texts, 200)]
    ours = [index.search(text, 1, 1) for text in typed]
    calls = index.distance_calls / len(typed)
    report.at_least("fewer calls than a scan", len(texts) / calls, 10, f"{calls:.0f} a query")
    theirs = []
    times = race(
        {
            "vicinal": lambda: [index.search(text, 1, 1) for text in typed],
            "RapidFuzz": lambda: theirs.append(_scanned(typed, texts, None)),
            "RapidFuzz with a hint": lambda: _scanned(typed, texts, 5),
        }
    )
    ratio = min(times["RapidFuzz"], times["RapidFuzz with a hint"]) / times["vicinal"]
    report.at_least("the nearest string", ratio, 2, shown(times, 1e3 / len(typed), "ms a query"))
    wrong = np.count_nonzero(np.array(ours)[..., 0] != [[row, d] for _, d, row in theirs[0]])
    report.at_most("answers that differ from RapidFuzz's", wrong, 0)


def _built(report: Report, name: str, objects, mapping) -> FilterRefine:
    start, index = time.perf_counter(), FilterRefine.build(objects, mapping)
    report.note(f"building for {name}", f"{time.perf_counter() - start:.1f} s")
    return index


def _scanned(queries: list[str], texts: list[str], hint: int | None) -> list:
    return [
        process.extractOne(q, texts, scorer=Levenshtein.distance, score_hint=hint) for q in queries
    ]


def _edited(text: str, drawer: random.Random) -> str:
    """With one to five insertions, deletions and replacements."""
    for _ in range(drawer.randint(1, 5)):
        at, (added, removed) = drawer.randrange(len(text)), drawer.choice([(1, 0), (0, 1), (1, 1)])
        text = text[:at] + added * drawer.choice(string.ascii_lowercase) + text[at + removed :]
    return text
