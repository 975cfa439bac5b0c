"""Make the vectors that the approximate neighbour indexes are measured on.

Usage: python -m benchmarks.make_vectors

Reads en.jsonl of the large inputs, and writes {minilm,lsi}-{train,test}.npy beside it.
The test vectors are those of MS MARCO's dev queries. It takes about ten minutes.
"""

import numpy as np

from benchmarks.inputs import LARGE, WORKLOADS, read_corpus
from benchmarks.vector_space import PRUNED
from vicinal.features import Vectorizer
from vicinal.mapping import LSI
from vicinal.neural import Encoder


def save_units(name: str, vectors: np.ndarray) -> None:
    """Peers define no cosine for a zero vector, so those are left out."""
    vectors = vectors[vectors.any(axis=1)].astype(np.float32)
    np.save(LARGE / f"{name}.npy", vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def main() -> None:
    texts, queries = [row["text"] for row in read_corpus("en")], WORKLOADS["en"].queries()
    vectorizer, lsi = Vectorizer("sklearn", **PRUNED), LSI(n_components=200)
    save_units("lsi-train", lsi.fit_transform(vectorizer.fit_transform(texts)))
    save_units("lsi-test", lsi.transform(vectorizer.transform(queries)))
    save_units("minilm-test", Encoder().encode(queries))
    save_units("minilm-train", Encoder().encode(texts[:100_000]))


if __name__ == "__main__":
    main()
