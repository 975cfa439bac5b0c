"""Queries a second, from strings to ids and scores."""

from functools import partial
from pathlib import Path

from benchmarks import peers
from benchmarks.exhaustive import Exhaustive
from benchmarks.inputs import WORKLOADS, languages_of, read_corpus
from benchmarks.measuring import Report, Trial, best_times
from vicinal import Collection


def run(report: Report, scratch: Path, names: list[str]) -> None:
    for language in languages_of(names):
        engines = _Engines(language, scratch / language)
        for name in names:
            if WORKLOADS[name].language == language:
                queries = [q for q in WORKLOADS[name].queries() if peers.clean(q)]
                for k in (10, 1000):
                    engines.batches(report, f"{name} k={k}", queries, k)
                engines.single_calls(report, name, queries)


class _Engines:
    def __init__(self, language: str, scratch: Path) -> None:
        documents = read_corpus(language)
        self.path = scratch / "vicinal"
        collection = Collection.create(self.path)
        collection.add(documents)
        collection.search_many(["warming the kernels"] * 2)
        self.tantivy = peers.Tantivy(language, documents)
        self.tantivy.build(scratch / "tantivy", 1, with_rows=True)  # one segment searches fastest
        self.bm25s = peers.Bm25s(language, documents)
        self.pisa = peers.Pisa(language, documents, scratch / "pisa")
        self.exhaustive = Exhaustive(collection, documents)

    def batches(self, report: Report, job: str, queries: list[str], k: int) -> None:
        cleaned = list(map(peers.clean, queries))
        searches = {
            "tantivy": partial(self.tantivy.search_many, cleaned, k),
            "bm25s": partial(self.bm25s.search_many, cleaned, k),
            "PISA": self._fastest_pisa(cleaned, k, is_quantised=False),
            "PISA quantised": self._fastest_pisa(cleaned, k, is_quantised=True),
        }
        trials = {name: lambda search=search: search for name, search in searches.items()}
        trials |= {
            "vicinal": self._fresh(_read_all, queries, k, 1),
            "2 threads": self._fresh(_read_all, queries, k, 2),
            "call alone": self._fresh(_call_alone, queries, k, 1),
            "call alone, 2 threads": self._fresh(_call_alone, queries, k, 2),
            "second pass": self._fresh(_read_all, queries, k, 1, passes_before=1),
        }
        rates = {name: len(queries) / time for name, time in best_times(trials).items()}
        report.note(f"{job}, queries/s", ", ".join(f"{n} {rate:,.0f}" for n, rate in rates.items()))
        fastest = max(rates[name] for name in searches)
        report.at_least(f"{job}, over the fastest peer", rates["vicinal"] / fastest, 3)
        gain = rates["call alone, 2 threads"] / rates["call alone"]
        with_reading = f"with every id read: {rates['2 threads'] / rates['vicinal']:.2f}"
        report.at_least(f"{job}, 2 threads over 1", gain, 1.7, with_reading)
        results = zip(queries, Collection.open(self.path).search_many(queries, k), strict=True)
        wrong = sum(not self.exhaustive.agrees(q, k, hits.ids, hits.scores) for q, hits in results)
        report.at_most(f"{job}, answers that differ from exhaustive BM25", wrong, 0)

    def single_calls(self, report: Report, job: str, queries: list[str]) -> None:
        cleaned = list(map(peers.clean, queries))
        trials = {
            "tantivy": lambda: partial(self.tantivy.search_many, cleaned, 10),
            "vicinal": self._fresh(_loop, queries),
            "second pass": self._fresh(_loop, queries, passes_before=1),
        }
        rates = {name: len(queries) / time for name, time in best_times(trials).items()}
        figures = ", ".join(f"{name} {rate:,.0f}/s" for name, rate in rates.items())
        report.at_least(f"{job} single calls", rates["vicinal"] / rates["tantivy"], 2, figures)

    def _fresh(self, search, *arguments, passes_before: int = 0) -> Trial:
        """On a collection just opened, so that decoding each term's list is part of the time."""

        def trial():
            timed = partial(search, Collection.open(self.path), *arguments)
            for _ in range(passes_before):
                timed()
            return timed

        return trial

    def _fastest_pisa(self, queries: list[str], k: int, is_quantised: bool):
        searches = {a: self.pisa.searcher(k, a, is_quantised) for a in peers.Pisa.ALGORITHMS}
        trials = {a: lambda s=search: partial(s, queries[::4]) for a, search in searches.items()}
        times = best_times(trials, rounds=2)
        return partial(searches[min(times, key=times.get)], queries)


def _call_alone(collection: Collection, queries: list[str], k: int, threads: int) -> None:
    collection.search_many(queries, k, threads=threads)


def _read_all(collection: Collection, queries: list[str], k: int, threads: int) -> None:
    for hits in collection.search_many(queries, k, threads=threads):
        _ = hits.ids, hits.scores


def _loop(collection: Collection, queries: list[str]) -> None:
    for query in queries:
        hits = collection.search(query)
        _ = hits.ids, hits.scores
