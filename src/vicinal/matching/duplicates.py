"""Finding the texts that nearly repeat an earlier one."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vicinal.collection import Collection
from vicinal.collection.encoded import OWN
from vicinal.collection.latent import LSI
from vicinal.collection.vectors import index_for
from vicinal.errors import number, strings
from vicinal.kernels.threads import row_slices, thread_count
from vicinal.kernels.types import F32
from vicinal.matching.pairs import ANY_LANGUAGE
from vicinal.store.folders import PathLike

if TYPE_CHECKING:
    from vicinal.neural import Encoder

CLOSENESS = 0.9  # of the way from unrelated texts to equal ones

_FIRST_NEIGHBOURS = 8
_RESULTS_AT_ONCE = 1 << 22
_ROUNDING = 1e-6


class Duplicate(NamedTuple):
    """A text, and the earlier one that it is near."""

    id: Any
    original: Any  # the earlier text that it is most like
    cosine: float


def find_duplicates(
    texts: Collection | Mapping[Any, str] | Iterable[str],
    model: "PathLike | Encoder | None" = None,
    threshold: float | None = None,
    *,
    threads: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Duplicate]:
    """Without these, no two texts have a cosine of `threshold` or more. A list's ids are places.

    Unless a model is given, a collection's own model or vectors are used, but not LSI's.
    """
    threshold = threshold if threshold is None else number("threshold", threshold, 0.01, 1)
    if isinstance(texts, Collection) and model is None and (stored := _stored_vectors(texts)):
        ids, vectors, baseline = stored
    else:
        if isinstance(texts, Collection):
            own = texts.info()["semantic"]
            model = model or (None if own in (LSI, OWN) else own)
            texts = {each.id: each.content for each in texts}
        listed = strings("texts", texts.values() if isinstance(texts, Mapping) else texts)
        ids = list[Any](texts if isinstance(texts, Mapping) else range(len(listed)))
        vectors, baseline = _encode(listed, model or ANY_LANGUAGE, threads, on_progress)
    least = baseline + CLOSENESS * (1 - baseline) if threshold is None else threshold
    found = sorted(_nearest_earlier(vectors, least - _ROUNDING, thread_count(threads)))
    return [Duplicate(ids[row], ids[original], cosine) for row, original, cosine in found]


def _stored_vectors(collection: Collection) -> tuple[list[str], F32, float] | None:
    """Not those of a model that has read the names of files, which copies seldom share."""
    if collection.info()["semantic"] != OWN and any(d.is_named_for_its_file for d in collection):
        return None
    return collection.stored_vectors()


def _encode(
    texts: list[str],
    model: "PathLike | Encoder",
    threads: int | None,
    on_progress: Callable[[int, int], None],
) -> tuple[F32, float]:
    """An empty text gets zeros, and so repeats nothing."""
    from vicinal.neural import Encoder

    encoder = model if isinstance(model, Encoder) else Encoder(model)
    distinct = [text for text in dict.fromkeys(texts) if text.strip()]
    vectors = np.zeros((len(distinct) + 1, encoder.dimensions), np.float32)
    for rows in row_slices(len(distinct), 1024):
        on_progress(rows.start, len(distinct))
        vectors[rows] = encoder.encode(distinct[rows], whole=True, threads=threads)
    places = {text: place for place, text in enumerate(distinct)}
    return vectors[[places.get(text, -1) for text in texts]], encoder.baseline


def _nearest_earlier(vectors: F32, least: float, threads: int) -> Iterator[tuple[int, int, float]]:
    """A row whose neighbours are all near, and all later, asks for more."""
    rows, k = np.flatnonzero(vectors.any(axis=1)), _FIRST_NEIGHBOURS
    index = index_for(vectors, threads) if len(rows) else None
    while index and len(rows):
        unsure = []
        for some in (rows[part] for part in row_slices(len(rows), _RESULTS_AT_ONCE // k or 1)):
            ids, distances = index.search(vectors[some], k, threads)
            is_near = 1 - distances >= least
            is_original = is_near & (ids < some[:, None])
            at, is_found = is_original.argmax(axis=1), is_original.any(axis=1)
            for i in np.flatnonzero(is_found):
                yield int(some[i]), int(ids[i, at[i]]), float(1 - distances[i, at[i]])
            unsure.append(some[~is_found & is_near[:, -1] & (k < len(vectors))])
        rows, k = np.concatenate(unsure), 8 * k
