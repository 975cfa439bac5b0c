"""Keeping a collection's LSI model and vectors in step with its documents."""

from collections.abc import Sequence

import numpy as np

from vicinal.collection.latent import DIMENSIONS, Latent, Model, count_matrix, weigh
from vicinal.collection.segment import Part
from vicinal.collection.vectors import Vectors
from vicinal.features.counting import Tally
from vicinal.features.weighting import IDF
from vicinal.kernels.hashing import StringSet
from vicinal.kernels.rows import Rows, stack
from vicinal.kernels.types import F32
from vicinal.postings.reading import Reader
from vicinal.store.arrays import prefixed
from vicinal.store.files import write_file
from vicinal.store.folders import Folder
from vicinal.text.analyzer import STOP

#: The model is fitted again once this share of what it was fitted to has changed.
MOST_CHANGE = 0.1

_MOST_TERMS = 100_000
_MOST_POSTINGS = 20_000_000  # a larger collection is fitted to a sample, in bounded memory
_PASSAGES_PER_DIMENSION = 3  # with as many dimensions as passages, nothing is generalised
_FEWEST_DIMENSIONS = 10


def bring_up_to_date(
    latent: Latent, parts: Sequence[Part], folder: Folder, threads: int
) -> tuple[Latent, list[Part]]:
    """Fit the model again if it is outgrown, and give every segment its vectors."""
    if not parts:
        return Latent(), []
    model = latent.model
    if model is None or latent.changed > MOST_CHANGE * latent.fitted:
        model = _fit(parts, folder, threads)
        latent = Latent(model, sum(part.weight for part in parts))
        parts = [part._replace(vectors=None) for part in parts]

    def with_vectors(part: Part) -> Part:
        vectors = model.map_segment(part.segment, threads)
        return part._replace(vectors=Vectors.write(folder, vectors, threads))

    return latent, [part if part.vectors else with_vectors(part) for part in parts]


def _fit(parts: Sequence[Part], folder: Folder, threads: int) -> Model:
    from vicinal.mapping.svd import Solver  # which imports SciPy, and searching has no need to

    for part in parts:
        part.segment.verify()  # never learn from damage
    terms, idf, postings = _vocabulary(parts)
    stride = -(-max(postings, 1) // _MOST_POSTINGS)
    matrix = stack([_sample(part, terms, idf, stride) for part in parts], len(idf), np.float32)
    wanted = max(matrix.shape[0] // _PASSAGES_PER_DIMENSION, _FEWEST_DIMENSIONS)
    solver = Solver(min(wanted, DIMENSIONS), threads=threads)
    values, columns = solver.solve([matrix]).with_fixed_signs()
    arrays = {
        **prefixed("terms", terms._asdict()),
        "idf": idf,
        "values": values,
        "columns": columns,
    }
    return Model(folder, write_file(folder, "model", arrays, {}))


def _vocabulary(parts: Sequence[Part]) -> tuple[StringSet, F32, int]:
    """The commonest terms of the live passages, their weights, and their count of postings."""
    tally, passages = Tally(), 0
    for part in parts:
        terms, is_live = part.segment.index.terms.strings, part.live_passages()
        reader = Reader([part.segment.index], [part.segment.file.name], np.flatnonzero(~is_live))
        df = reader.frequencies() * (terms.data[terms.bounds[:-1]] != ord(STOP))
        tally.add(terms.spans, df, df)
        passages += reader.shelf.live
    vocabulary, df, _ = tally.vocabulary(1, passages, _MOST_TERMS, tally.df)
    return vocabulary, IDF["bm25"](df.astype(float), passages).astype(np.float32), int(df.sum())


def _sample(part: Part, terms: StringSet, idf: F32, stride: int) -> Rows:
    rows = np.flatnonzero(part.live_passages())[::stride]
    return weigh(count_matrix(part.segment, terms).take(rows), idf)
