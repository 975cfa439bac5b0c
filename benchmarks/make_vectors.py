"""Make the vectors that the approximate neighbour indexes are measured on.

Usage: python -m benchmarks.make_vectors

Reads en.jsonl of the large inputs, and writes {minilm,lsi}-{train,test}.npy beside it.
The test vectors are those of MS MARCO's dev queries. It takes about ten minutes.
"""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer, Truncation

from benchmarks.inputs import LARGE, WORKLOADS, read_corpus
from benchmarks.vector_space import PRUNED
from vicinal.features import Vectorizer
from vicinal.kernels.threads import row_slices
from vicinal.mapping import LSI

MODEL = "Xenova/all-MiniLM-L6-v2"


def minilm(texts: list[str]) -> np.ndarray:
    """The mean of each text's first 64 token vectors."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.truncation, tokenizer.padding = Truncation(max_length=64), Padding()
    encode = tokenizer.compile().encode_batch
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))
    order, vectors = np.argsort(list(map(len, texts))), np.empty((len(texts), 384), np.float32)
    for rows in row_slices(len(texts), 32):
        batch = encode([texts[row] for row in order[rows]])
        ids, mask = np.array([e.ids for e in batch]), np.array([e.attention_mask for e in batch])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        vectors[order[rows]] = (model.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
    return vectors


def save_units(name: str, vectors: np.ndarray) -> None:
    """Peers define no cosine for a zero vector, so those are left out."""
    vectors = vectors[vectors.any(axis=1)].astype(np.float32)
    np.save(LARGE / f"{name}.npy", vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def main() -> None:
    texts, queries = [row["text"] for row in read_corpus("en")], WORKLOADS["en"].queries()
    vectorizer, lsi = Vectorizer("sklearn", **PRUNED), LSI(n_components=200)
    save_units("lsi-train", lsi.fit_transform(vectorizer.fit_transform(texts)))
    save_units("lsi-test", lsi.transform(vectorizer.transform(queries)))
    save_units("minilm-test", minilm(queries))
    save_units("minilm-train", minilm(texts[:100_000]))


if __name__ == "__main__":
    main()
