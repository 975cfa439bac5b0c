"""Turning a stream of records into segment files, on several threads and in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vicinal.collection.documents import MOST_PASSAGES, Record
from vicinal.collection.segment import Segment
from vicinal.errors import DuplicateIdError
from vicinal.kernels.hashing import number_strings
from vicinal.kernels.strings import Spans, Strings, bounds_of, decode, pack
from vicinal.kernels.types import U32
from vicinal.postings.inverting import invert
from vicinal.store.arrays import prefixed
from vicinal.store.files import write_file
from vicinal.store.folders import Folder
from vicinal.store.records import compress
from vicinal.store.values import read_value
from vicinal.text.analyzer import Analyzer
from vicinal.text.corpus import make_vocabulary, read_corpus
from vicinal.text.guessing import ENOUGH_WORDS, guess_language

#: A segment is closed at this many bytes of records. That bounds the memory of every write.
SEGMENT_SIZE = 32 << 20

# With these, no segment has more passages than an index can number.
_DOCUMENT_COST = SEGMENT_SIZE // MOST_PASSAGES + 1
_LAYOUT_COST = _DOCUMENT_COST // 6 + 1  # by byte; a passage takes at least six
_MOST_WORKERS = 4  # each needs memory, and one thread cannot feed more


class Batch(NamedTuple):
    """The records of one segment, column by column."""

    ids: list[bytes]
    titles: list[bytes]
    texts: list[bytes]
    metadata: list[bytes]
    layouts: list[bytes]


def build_segments(
    records: Iterable[Record], folder: Folder, analyzer: Analyzer, threads: int, unique: bool
) -> list[Segment]:
    """Write the records, in order. Within a segment the last record of an id wins."""
    batches = _batches(records)
    if threads == 1:
        return [_build(batch, folder, analyzer, unique) for batch in batches]
    workers = min(threads, _MOST_WORKERS)
    segments, running = [], deque[Future[Segment]]()
    with ThreadPoolExecutor(workers) as pool:
        for batch in batches:
            if len(running) == workers:
                segments.append(running.popleft().result())
            running.append(pool.submit(_build, batch, folder, analyzer, unique))
        return segments + [future.result() for future in running]


def _batches(records: Iterable[Record]) -> Iterator[Batch]:
    fields, size = list[bytes](), 0
    for record in records:
        fields += record
        id_, title, text, metadata, layout = record
        size += len(id_) + len(title) + len(text) + len(metadata) + _DOCUMENT_COST
        if layout:
            size += len(layout) * (_LAYOUT_COST + len(title) // 6)
        if size >= SEGMENT_SIZE:
            yield Batch(*(fields[column::5] for column in range(5)))
            fields, size = [], 0
    if fields:
        yield Batch(*(fields[column::5] for column in range(5)))


def _build(batch: Batch, folder: Folder, analyzer: Analyzer, unique: bool) -> Segment:
    numbers, ids = number_strings(pack(batch.ids).spans)
    if ids.strings.size < len(numbers):
        if unique:
            raise DuplicateIdError(decode(ids.strings.at(int(np.bincount(numbers).argmax()))))
        rows = sorted({id_: row for row, id_ in enumerate(batch.ids)}.values())
        latest = Batch(*([column[row] for row in rows] for column in batch))
        return _build(latest, folder, analyzer, unique)

    texts = pack(batch.titles + batch.texts)
    firsts, spans = _passage_spans(texts, batch.layouts)
    arrays, notes = _index(spans, firsts, analyzer)
    arrays |= {
        "firsts": firsts,
        **prefixed("ids", ids._asdict()),
        **prefixed("texts", compress(texts)),
        **prefixed("metadata", compress(pack(batch.metadata))),
        **prefixed("layouts", compress(pack(batch.layouts))),
    }
    return Segment(folder, write_file(folder, "segment", arrays, notes))


def _passage_spans(texts: Strings, layouts: list[bytes]) -> tuple[U32, Spans]:
    """Each document's first passage, and the spans of each passage's title and text in turn."""
    count = len(layouts)
    laid_out = {}
    if any(layouts):
        laid_out = {row: read_value(layout) for row, layout in enumerate(layouts) if layout}
    sizes = np.ones(count, np.uint32)
    sizes[list(laid_out)] = [len(layout) for layout in laid_out.values()]
    rows = np.repeat(np.arange(count), sizes)
    records = np.column_stack([rows, rows + count])
    starts, ends = texts.bounds[records], texts.bounds[records + 1]
    if laid_out:
        is_part = np.isin(rows, list(laid_out))
        parts = np.array([place[:2] for place in chain(*laid_out.values())], np.uint32)
        # A layout may come from a stranger's segment, and the scanner trusts its spans.
        parts = np.minimum(np.sort(parts), (ends - starts)[is_part, 1:]) + starts[is_part, 1:]
        starts[is_part, 1], ends[is_part, 1] = parts.T
    return bounds_of(sizes), Spans(texts.data, starts.ravel(), ends.ravel())


def _index(
    spans: Spans, firsts: U32, analyzer: Analyzer
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The inverted index, and what the collection needs to choose languages."""
    corpus = read_corpus(spans)
    scripts = corpus.scripts()
    arrays: dict[str, NDArray[Any]] = {}
    word_counts = {}
    for script in analyzer.undecided.intersection(scripts):
        word_counts[script.name], tokens = corpus.sample(script, ENOUGH_WORDS)
        words = corpus.spell_out(tokens)
        owners = corpus.bounds[2 * firsts].searchsorted(tokens, "right") - 1
        arrays[f"{script.name}.words"] = np.frombuffer(words, np.uint8)
        arrays[f"{script.name}.documents"] = owners.astype(np.uint32)
        if word_counts[script.name] >= ENOUGH_WORDS:
            # The collection will most likely agree, and then need not analyse this again.
            guess = guess_language(script, decode(words).splitlines())
            analyzer = analyzer.choosing({script: guess})
    arrays |= invert(corpus, make_vocabulary(corpus, analyzer)).to_arrays()
    languages = {s.name: analyzer.languages[s].code for s in scripts if s in analyzer.languages}
    return arrays, {"languages": languages, "words": word_counts}
