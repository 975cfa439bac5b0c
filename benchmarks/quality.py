"""nDCG@10 at default settings on the judged sets."""

from pathlib import Path
from statistics import mean

from benchmarks.inputs import DATA
from benchmarks.measuring import Report
from vicinal import Collection
from vicinal.collection.scoring import MODES
from vicinal.evaluate import measure, read_beir, run_queries
from vicinal.ingest import sync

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


HYBRID_SETS = ("scifact", "nfcorpus", "cranfield", "med", "vaswani")
HYBRID_TARGET = 0.53


def run(report: Report, scratch: Path, names: list[str]) -> None:
    results = {name: _measure(name) for name in PEER}
    for name, found in results.items():
        report.at_least(f"{name}, keyword", found["keyword"], PEER[name] - 0.005)
        others = f"semantic {found['semantic']:.4f}, in small adds {found['in steps']:.4f}"
        report.at_least(f"{name}, hybrid", found["hybrid"], found["keyword"] - 0.005, others)
    report.at_least("keyword mean", mean(r["keyword"] for r in results.values()), MEAN_TARGET)
    hybrid = mean(results[name]["hybrid"] for name in HYBRID_SETS)
    report.at_least("hybrid mean of five", hybrid, HYBRID_TARGET)


def _measure(name: str) -> dict[str, float]:
    judged = read_beir(DATA / "retrieval" / name)
    at_once, in_steps = Collection.create(semantic="lsi"), Collection.create(semantic="lsi")
    sync(at_once, judged.corpus)
    documents, step = list(at_once), len(at_once) // 50
    for first in range(0, len(documents), step):
        in_steps.add(documents[first : first + step])

    def ndcg(collection: Collection, mode: str) -> float:
        return measure(run_queries(collection, judged.queries, mode), judged.judgements)["nDCG@10"]

    return {mode: ndcg(at_once, mode) for mode in MODES} | {"in steps": ndcg(in_steps, "hybrid")}
