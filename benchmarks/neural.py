"""Neural models beside sentence-transformers."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.inputs import DATA
from benchmarks.measuring import Report, best_times
from vicinal import Collection
from vicinal.evaluate import measure, read_beir, run_queries
from vicinal.ingest import sync
from vicinal.kernels.distances import unit_rows
from vicinal.neural import Encoder, Reranker
from vicinal.readers import read_documents

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
E5 = "intfloat/e5-small-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

PYTHONS = {
    "default": sys.executable,
    "onnx-int8": os.environ.get("VICINAL_ONNX_PEER", "build/onnx-peer/bin/python"),
}
HYBRID_TARGETS = {"scifact": 0.73, "nfcorpus": 0.355}


def judged(name: str):
    return read_beir(DATA / "retrieval" / name)


@cache
def texts_of(name: str) -> dict[str, str]:
    rows = (row for _, row in read_documents(judged(name).corpus))
    return {row["id"]: f"{row.get('title', '')} {row['text']}".strip() for row in rows}


def ndcg(run, name: str) -> float:
    return measure(run, judged(name).judgements)["nDCG@10"]


def run_speed(report: Report, scratch: Path, names: list[str]) -> None:
    for model in (MINILM, MULTILINGUAL, E5, RERANKER):
        source = "xquad-ru" if model == MULTILINGUAL else "scifact"
        long = list(texts_of(source).values())[: 64 if model == E5 else 128]
        short = list(judged(source).queries.values())[:600]
        if model == RERANKER:
            long, short = (list(zip(short[::-1], each, strict=False)) for each in (long, short))
            usual, exact = (Reranker(model, precision=p).score for p in ("auto", "float32"))
        else:
            # With no prefix, as the peer knows of none.
            encoders = (Encoder(model, precision=p, query_prefix="") for p in ("auto", "float32"))
            usual, exact = (partial(encoder.encode, role="query") for encoder in encoders)
        with ExitStack() as stack:
            peers = {each: stack.enter_context(_start(model, each, scratch)) for each in PYTHONS}
            calls = {"vicinal": usual} | {n: partial(_ask, peer) for n, peer in peers.items()}
            for call in calls.values():
                call(short[:8])
            for job, inputs in ((f"{model}, long", long), (f"{model}, short", short)):
                trials = {n: partial(partial, call, inputs) for n, call in calls.items()}
                times = best_times(trials, 3)
                rates = ", ".join(f"{n} {len(inputs) / t:.1f}/s" for n, t in times.items())
                report.at_least(
                    f"{job}, over default", times["default"] / times["vicinal"], 2, rates
                )
                report.at_least(f"{job}, over ONNX", times["onnx-int8"] / times["vicinal"], 1)
                theirs = np.load(scratch / "default.npy")
                rough = _least_cosine(np.load(scratch / "onnx-int8.npy"), theirs)
                figures = (
                    f"in 8 bits {_least_cosine(usual(inputs), theirs):.4f}, peer's {rough:.4f}"
                )
                report.at_least(
                    f"{job}, cosine", _least_cosine(exact(inputs), theirs), 0.999, figures
                )


def _start(model: str, back_end: str, scratch: Path) -> subprocess.Popen:
    command = [
        PYTHONS[back_end],
        Path(__file__).with_name("neural_peer.py"),
        model,
        back_end,
        scratch,
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([command[0], "-P", *command[1:]], text=True, **pipes)


def _ask(peer: subprocess.Popen, inputs: list) -> None:
    print(json.dumps(inputs), file=peer.stdin, flush=True)
    if not peer.stdout.readline():
        raise RuntimeError(f"this failed: {peer.args}")


def _least_cosine(ours: np.ndarray, theirs: np.ndarray) -> float:
    return (unit_rows(np.atleast_2d(ours)) * unit_rows(np.atleast_2d(theirs))).sum(axis=1).min()


def run_quality(report: Report, scratch: Path, names: list[str]) -> None:
    """Full precision stands for sentence-transformers, whose results it equals."""
    for model, name in (
        (MINILM, "scifact"),
        (MINILM, "nfcorpus"),
        (E5, "nfcorpus"),
        (MULTILINGUAL, "xquad-ru"),
    ):
        exact, usual = (_alone(Encoder(model, precision=p), name) for p in ("float32", "auto"))
        report.at_least(f"{model} alone on {name}", usual, exact - 0.005, f"float32 {exact:.4f}")
    for name, target in HYBRID_TARGETS.items():
        docs = _indexed(name, MINILM)
        hybrid, semantic = (_searched(docs, name, mode) for mode in (None, "semantic"))
        report.at_least(f"hybrid on {name}", hybrid, target, f"semantic {semantic:.4f}")
    docs = _indexed("scifact", None)
    exact, usual = (_reranked(docs, "scifact", p) for p in ("float32", "auto"))
    report.at_least(
        "reranking 10 keyword hits on scifact", usual, exact - 0.005, f"float32 {exact:.4f}"
    )
    docs = _indexed("xquad-en", MULTILINGUAL)
    for name in ("xquad-ru", "xquad-zh"):
        hybrid, semantic = (_searched(docs, name, mode) for mode in (None, "semantic"))
        alone = _alone(Encoder(MULTILINGUAL, precision="float32"), name, "xquad-en")
        figures = f"semantic {semantic:.4f}, texts cut short {alone:.4f}"
        report.at_least(f"{name} on English", hybrid, max(semantic, alone) - 0.02, figures)


def _alone(encoder: Encoder, name: str, corpus: str | None = None) -> float:
    texts, queries = texts_of(corpus or name), judged(name).queries
    docs = Collection.create()
    docs.add(
        [{"id": id_, "text": ""} for id_ in texts],
        vectors=encoder.encode(texts.values(), "passage"),
    )
    results = docs.search_many(
        queries, vectors=encoder.encode(queries.values(), "query"), mode="semantic"
    )
    return ndcg(_as_run(queries, results), name)


def _indexed(name: str, model: str | None) -> Collection:
    sync(docs := Collection.create(semantic=model), judged(name).corpus)
    return docs


def _searched(docs: Collection, name: str, mode: str | None) -> float:
    return ndcg(run_queries(docs, judged(name).queries, mode), name)


def _reranked(docs: Collection, name: str, precision: str) -> float:
    queries, reranker = judged(name).queries, Reranker(RERANKER, precision=precision)
    return ndcg(
        _as_run(queries, docs.search_many(queries.values(), rerank=reranker, rerank_depth=10)), name
    )


def _as_run(queries, results) -> dict[str, dict[str, float]]:
    return {
        q: {hit.id: hit.score for hit in hits} for q, hits in zip(queries, results, strict=True)
    }
