"""Keeping a collection's LSI model and vectors in step with its documents."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from vicinal.collection.latent import DIMENSIONS, Latent, Model, count_matrix, weigh
from vicinal.collection.segment import Part, reader_of
from vicinal.collection.vectors import Vectors
from vicinal.features.counting import Tally
from vicinal.features.weighting import IDF
from vicinal.kernels.hashing import StringSet
from vicinal.kernels.rows import Rows
from vicinal.kernels.types import F32
from vicinal.spread import Spread
from vicinal.store.arrays import prefixed
from vicinal.store.files import write_file
from vicinal.store.folders import Folder
from vicinal.text.analyzer import STOP

Spreader = Callable[[Sequence[Part]], Spread[Part]]

#: The model is fitted again once this share of what it was fitted to has changed.
MOST_CHANGE = 0.1

_MOST_TERMS = 100_000
_MOST_POSTINGS = 20_000_000  # a larger collection is fitted to a sample, in bounded memory
_PASSAGES_PER_DIMENSION = 3  # with as many dimensions as passages, nothing is generalised
_FEWEST_DIMENSIONS = 10


def bring_up_to_date(
    latent: Latent, parts: Sequence[Part], folder: Folder, threads: int, spread: Spreader
) -> tuple[Latent, list[Part]]:
    """Fit the model again if it is outgrown, and give every segment its vectors."""
    if not parts:
        return Latent(), []
    model = latent.model
    if model is None or latent.changed > MOST_CHANGE * latent.fitted:
        model = _fit(parts, folder, threads, spread)
        latent = Latent(model, sum(part.weight for part in parts))
        parts = [part._replace(vectors=None) for part in parts]
    lacking = spread([part for part in parts if not part.vectors])
    made = iter(list(lacking.map(partial(_vectors, model, folder, lacking.threads or threads))))
    return latent, [part if part.vectors else part._replace(vectors=next(made)) for part in parts]


def _vectors(model: Model, folder: Folder, threads: int, part: Part) -> Vectors:
    return Vectors.write(folder, model.map_segment(part.segment, threads), threads)


def _fit(parts: Sequence[Part], folder: Folder, threads: int, spread: Spreader) -> Model:
    from vicinal.mapping.svd import Solver  # which imports SciPy, and searching has no need to

    counts = list(map(Part.passage_count, parts))
    tally = spread(parts).fold(_tally, Tally.joined)
    terms, df, _ = tally.vocabulary(1, sum(counts), _MOST_TERMS, tally.df)
    idf = IDF["bm25"](df.astype(float), sum(counts)).astype(np.float32)
    stride = -(-max(int(df.sum()), 1) // _MOST_POSTINGS)
    rows = spread(parts).map(partial(_sample, terms, idf, stride)).held()
    sampled = sum(-(-count // stride) for count in counts)
    wanted = max(sampled // _PASSAGES_PER_DIMENSION, _FEWEST_DIMENSIONS)
    solver = Solver(min(wanted, DIMENSIONS), threads=rows.threads or threads)
    values, columns = solver.solve(rows).with_fixed_signs()
    arrays = {
        **prefixed("terms", terms._asdict()),
        "idf": idf,
        "values": values,
        "columns": columns,
    }
    return Model(folder, write_file(folder, "model", arrays, {}))


def _tally(parts: Iterable[Part]) -> Tally:
    """The terms of the live passages, but for stop words."""
    tally = Tally()
    for part in parts:
        part.segment.verify()  # never learn from damage
        terms = part.segment.terms
        df = reader_of([part]).frequencies() * (terms.data[terms.bounds[:-1]] != ord(STOP))
        tally.add(terms.spans, df, df)
    return tally


def _sample(terms: StringSet, idf: F32, stride: int, part: Part) -> Rows:
    rows = np.flatnonzero(part.live_passages())[::stride]
    return weigh(count_matrix(part.segment, terms).take(rows), idf)
