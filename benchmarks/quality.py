"""nDCG@10 at default settings on the judged sets."""

from pathlib import Path
from statistics import mean

from benchmarks.inputs import DATA
from benchmarks.measuring import Report
from vicinal import Collection
from vicinal.evaluate import measure, read_beir, run_queries
from vicinal.ingest import add_files, find_sources

# Recorded for bm25s with its stop words and a Snowball stemmer, or jieba for Chinese.
PEER = {
    "scifact": 0.686,
    "nfcorpus": 0.321,
    "cranfield": 0.373,
    "med": 0.696,
    "vaswani": 0.428,
    "xquad-en": 0.965,
    "xquad-ru": 0.953,
    "danetqa-ru": 0.726,
    "ctk-news-cs": 0.931,
    "xquad-zh": 0.961,
    "cmrc2018": 0.976,
}
MEAN_TARGET = 8.076 / len(PEER)


def run(report: Report, scratch: Path, names: list[str]) -> None:
    results = []
    for name, peer in PEER.items():
        judged, collection = read_beir(DATA / "retrieval" / name), Collection.create()
        add_files(collection, find_sources([judged.corpus], DATA))
        results.append(
            measure(run_queries(collection, judged.queries), judged.judgements)["nDCG@10"]
        )
        report.at_least(name, results[-1], peer - 0.005, f"peer {peer}")
    report.at_least("mean", mean(results), MEAN_TARGET)
