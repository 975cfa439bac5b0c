"""TF-IDF, LSI and random projection, beside scikit-learn and gensim."""

import tracemalloc
from functools import cache, partial
from pathlib import Path

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.models import LsiModel
from scipy.sparse.linalg import svds
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from benchmarks.inputs import languages_of, read_corpus
from benchmarks.measuring import Report, best_times
from vicinal.features import Vectorizer
from vicinal.mapping import LSI, RandomProjection

K = 200
CHUNK = 20_000
PRUNED = {"min_df": 5, "max_df": 0.8, "stop_words": "english", "dtype": np.float32}


def run_tfidf(report: Report, scratch: Path, names: list[str]) -> None:
    for language in languages_of(names):
        texts = _texts(language)
        for label, options in (("defaults", {}), ("pruned", PRUNED)):
            calls = {
                "vicinal": partial(Vectorizer("sklearn", **options).fit_transform, texts),
                "scikit-learn": partial(TfidfVectorizer(**options).fit_transform, texts),
            }
            (times, matrices), job = race(calls, 3), f"{language} TF-IDF, {label}"
            report.at_least(job, times["scikit-learn"] / times["vicinal"], 5, in_seconds(times))
            gap = abs(matrices["vicinal"] - matrices["scikit-learn"]).max()
            report.at_most(f"{job}, largest difference", gap, 1e-6)


def run_lsi(report: Report, scratch: Path, names: list[str]) -> None:
    matrix = pruned_matrix()
    calls = {
        "vicinal": lambda: LSI(K).fit(matrix).components_,
        "one pass": lambda: LSI(K, solver="one-pass", chunk_size=CHUNK).fit(matrix).components_,
        "TruncatedSVD": lambda: TruncatedSVD(K, random_state=0).fit(matrix).components_,
        "ARPACK": lambda: svds(matrix, K, return_singular_vectors="vh", rng=0)[2],
    }
    LSI(K).fit_transform(matrix[:1000])  # loads the kernels
    times, components = race(calls, 2)
    for results, more in zip((times, components), race({"gensim": gensim_lsi}, 1), strict=True):
        results |= more
    shares = {name: captured(matrix, found) for name, found in components.items()}
    report.note(f"LSI of {matrix.shape}", in_seconds(times))
    report.note("variance captured", ", ".join(f"{n} {share:.5f}" for n, share in shares.items()))
    fastest = min(times["TruncatedSVD"], times["ARPACK"])
    report.at_least("LSI over the faster of those two", fastest / times["vicinal"], 5)
    report.at_least("LSI over gensim", times["gensim"] / times["vicinal"], 20)
    report.at_least("variance over TruncatedSVD's", shares["vicinal"] / shares["TruncatedSVD"], 1)
    ours, theirs = _peak(calls["vicinal"]), _peak(calls["TruncatedSVD"])
    report.at_most("memory over TruncatedSVD's", ours / theirs, 0.5, f"{ours:.0f}, {theirs:.0f} MB")
    report.at_least("one pass over gensim", times["gensim"] / times["one pass"], 4)
    report.at_least("its variance over gensim's", shares["one pass"] / shares["gensim"], 0.995)


def run_projection(report: Report, scratch: Path, names: list[str]) -> None:
    peers = {
        "gaussian": GaussianRandomProjection(K),
        "sparse": SparseRandomProjection(K, density=1 / 3, dense_output=True),
        "sign": SparseRandomProjection(K, density=1, dense_output=True),
    }
    for kind, peer in peers.items():
        mappings = {"vicinal": RandomProjection(K, kind=kind, threads=1), "scikit-learn": peer}
        times, _ = race(
            {n: partial(m.fit_transform, pruned_matrix()) for n, m in mappings.items()}, 3
        )
        ratio = times["scikit-learn"] / times["vicinal"]
        report.at_least(f"{kind} projection, 1 thread", ratio, 2, in_seconds(times))


def _texts(language: str) -> list[str]:
    return [document["text"] for document in read_corpus(language)]


@cache
def pruned_matrix():
    return Vectorizer("sklearn", **PRUNED).fit_transform(_texts("en"))


def gensim_lsi() -> np.ndarray:
    matrix = pruned_matrix()
    corpus, terms = Sparse2Corpus(matrix, documents_columns=False), range(matrix.shape[1])
    model = LsiModel(corpus, K, dict.fromkeys(terms), CHUNK, dtype=np.float32, random_seed=0)
    return model.projection.u[:, :K].T


def race(calls, rounds: int):
    """The best time of each call, and what it returned."""
    results = {}

    def keep(name: str) -> None:
        results[name] = calls[name]()

    def trial(name: str):
        results.pop(name, None)
        return partial(keep, name)

    return best_times({name: partial(trial, name) for name in calls}, rounds), results


def captured(matrix, components: np.ndarray) -> float:
    """The share of the matrix's sum of squares that lies in the span of the components."""
    basis = np.linalg.qr(components.T.astype(float))[0]
    return np.square(matrix @ basis).sum() / np.square(matrix.data, dtype=float).sum()


def _peak(call) -> float:
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def in_seconds(times: dict[str, float]) -> str:
    return ", ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items())
