"""Runs, which are the ranked answers to a set of queries, and their measures."""

from collections.abc import Mapping
from pathlib import Path

import pytrec_eval

from vicinal.collection import Collection, reranking
from vicinal.collection.reranking import Rerank
from vicinal.errors import InputError
from vicinal.evaluate.beir import Judgements
from vicinal.store.folders import replace_file

#: The score of each document found, best first, by query.
Run = dict[str, dict[str, float]]

DEPTH = 1000


def run_queries(
    collection: Collection,
    queries: Mapping[str, str],
    mode: str | None = None,
    feedback: bool | None = None,
    rerank: Rerank = None,
    rerank_depth: int | None = None,
) -> Run:
    """The first thousand hits of each query, by its id."""
    results = collection.search_many(
        queries.values(),
        DEPTH,
        mode,
        feedback=feedback,
        rerank=rerank,
        rerank_depth=rerank_depth or reranking.DEPTH,
    )
    return {
        query: dict(zip(hits.ids, hits.scores.tolist(), strict=True))
        for query, hits in zip(queries, results, strict=True)
    }


def measure(run: Run, judgements: Judgements) -> dict[str, float]:
    """Means over all the judged queries, as `trec_eval -c` gives them."""
    wanted = {"ndcg_cut.10", "map", "recip_rank", "recall.100"}
    by_query = pytrec_eval.RelevanceEvaluator(judgements, wanted).evaluate(run).values()

    def mean(name: str, least: float = 0) -> float:
        return float(sum(row[name] for row in by_query if row[name] >= least)) / len(judgements)

    return {
        "nDCG@10": mean("ndcg_cut_10"),
        "MAP": mean("map"),
        "MRR@10": mean("recip_rank", least=1 / 10),
        "R@100": mean("recall_100"),
    }


def write_trec_run(run: Run, path: Path) -> None:
    """In the format that `trec_eval` reads."""
    lines = []
    for query, scores in run.items():
        for rank, (document, score) in enumerate(scores.items(), 1):
            lines.append(f"{query} Q0 {document} {rank} {score:.9g} vicinal\n")
            if len(lines[-1].split()) != 6:
                raise InputError(f"a TREC run cannot hold ids with spaces: {query!r}, {document!r}")
    replace_file(Path(path), ["".join(lines).encode("utf-8", "backslashreplace")])
