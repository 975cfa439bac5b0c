"""Approximate neighbour indexes behind one face, each built in several ways on two threads.

The vectors are unit ones where the metric is cosine, so all may use Euclidean distance.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import annoy
import faiss
import numpy as np
from rabitqlib import SymqgIndex

from vicinal.neighbors import Forest, Graph

K = 10
THREADS = 2


class Built(NamedTuple):
    setting: str
    search: Callable[[np.ndarray, int], np.ndarray]  # from queries and an effort to rows
    save: Callable[[str], object]
    least_effort: int

    def size(self, scratch: Path) -> int:
        self.save(str(path := scratch / "index"))
        size = path.stat().st_size
        path.unlink()
        return size


def _ours(kind, vectors: np.ndarray, metric: str) -> Iterator[Built]:
    index = kind.build(vectors, metric, threads=THREADS)
    yield Built("default", lambda q, effort: index.search(q, K, 1, effort).ids, index.save, 3)


def symphony(vectors: np.ndarray, metric: str) -> Iterator[Built]:
    for degree, bits in ((32, 32), (32, 8), (64, 32)):
        index = SymqgIndex(vectors.shape[1], max_degree=degree, nbits=bits, seed=0)
        index.add(vectors, num_threads=THREADS)
        search = partial(lambda index, q, ef: index.search(q, K, ef, num_threads=1)[0], index)
        yield Built(f"degree {degree}, {bits} bits", search, index.save, K)


def hnsw(vectors: np.ndarray, metric: str) -> Iterator[Built]:
    def search(index, queries, effort):
        index.hnsw.efSearch = effort
        return index.search(queries, K)[1]

    for links in (16, 32):
        index = faiss.IndexHNSWFlat(vectors.shape[1], links)
        index.hnsw.efConstruction = 200
        index.add(vectors)
        yield Built(f"M {links}", partial(search, index), partial(faiss.write_index, index), 4)


def fast_scan(vectors: np.ndarray, metric: str) -> Iterator[Built]:
    def search(index, factor, queries, effort):
        faiss.extract_index_ivf(index).nprobe, index.k_factor = effort, factor
        return index.search(queries, K)[1]

    size, width = vectors.shape
    for lists, parts in ((1, 2), (4, 2), (2, 4)):
        name = f"IVF{lists * int(size**0.5)},PQ{width // parts}x4fs,RFlat"
        index = faiss.index_factory(width, name)
        index.train(vectors[:110_000])
        index.add(vectors)
        for factor in (2, 4, 8, 16):
            save = partial(faiss.write_index, index)
            yield Built(f"{name}, {factor}k refined", partial(search, index, factor), save, 1)


def annoy_trees(vectors: np.ndarray, metric: str) -> Iterator[Built]:
    def search(index, queries, effort):
        rows = (index.get_nns_by_vector(query, K, 100 * effort) for query in queries.tolist())
        return np.array([found + [-1] * (K - len(found)) for found in rows])

    for trees in (32, 100):
        index = annoy.AnnoyIndex(vectors.shape[1], "angular" if metric == "cosine" else metric)
        for row, vector in enumerate(vectors):
            index.add_item(row, vector.tolist())
        index.build(trees, THREADS)
        yield Built(f"{trees} trees", partial(search, index), index.save, 8)


CONTENDERS = {
    "Graph": partial(_ours, Graph),
    "Forest": partial(_ours, Forest),
    "SymphonyQG": symphony,
    "FAISS HNSW": hnsw,
    "FAISS FastScan": fast_scan,
    "Annoy": annoy_trees,
}
