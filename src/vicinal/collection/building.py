"""Turning a stream of records into segment files, on several threads and in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vicinal.collection.documents import FIELDS, MOST_PASSAGES, ORIGIN, Record
from vicinal.collection.segment import Segment, records_of
from vicinal.errors import DuplicateIdError
from vicinal.kernels.hashing import number_strings
from vicinal.kernels.strings import Spans, Strings, bounds_of, pack
from vicinal.kernels.threads import executor
from vicinal.kernels.types import U32
from vicinal.postings.inverting import invert
from vicinal.store.arrays import prefixed
from vicinal.store.blocks import BLOCK_BITS
from vicinal.store.files import write_file
from vicinal.store.folders import Folder
from vicinal.store.records import RecordWriter
from vicinal.store.values import read_value
from vicinal.text.analyzer import Analyzer
from vicinal.text.corpus import Corpus, CorpusReader, make_vocabulary
from vicinal.text.guessing import ENOUGH_WORDS, guess_language
from vicinal.utf8 import decode

#: A segment is closed at this many bytes of records. That bounds the memory of every write.
SEGMENT_SIZE = 32 << 20

# With these, no segment has more passages than an index can number.
_DOCUMENT_COST = SEGMENT_SIZE // MOST_PASSAGES + 1
_LAYOUT_COST = _DOCUMENT_COST // 6 + 1  # by byte; a passage takes at least six
_CHUNK_SIZE = 1 << 20
_MOST_WORKERS = 4  # each needs memory, and one thread cannot feed more


class Chunk(NamedTuple):
    """Some records by column, few enough to stay in the processor's cache."""

    ids: list[bytes]
    texts: Strings  # each title, and then its text
    metadata: Strings
    layouts: Strings
    origins: list[bytes]
    size: int

    @classmethod
    def of(cls, fields: list[bytes], size: int) -> "Chunk":
        """From the fields of each record in turn."""
        ids, titles, bodies, metadata, layouts, origins = (fields[i::FIELDS] for i in range(FIELDS))
        texts = [b""] * (2 * len(ids))
        texts[::2], texts[1::2] = titles, bodies
        return cls(ids, pack(texts), pack(metadata), pack(layouts), origins, size)

    def records(self) -> Iterator[Record]:
        return records_of(*self[:-1])


def build_segments(
    records: Iterable[Record], folder: Folder, analyzer: Analyzer, threads: int, unique: bool
) -> list[Segment]:
    """Write the records, in order. Within a segment the last record of an id wins.

    This thread gathers and compresses chunks, another scans them, and others finish segments.
    """
    chunks, workers = _chunks(records), min(threads, _MOST_WORKERS)
    if (first := next(chunks, None)) is None:
        return []
    is_alone = threads == 1 or first.size < _CHUNK_SIZE
    segments, running, chunks = [], deque[Future[Segment]](), chain([first], chunks)
    with executor(0 if is_alone else workers) as finishers, executor(int(not is_alone)) as scanner:
        for chunk in chunks:
            builder = _Builder(scanner)
            builder.add(chunk)
            while builder.size < SEGMENT_SIZE and (following := next(chunks, None)):
                builder.add(following)
            if len(running) == workers:
                segments.append(running.popleft().result())
            running.append(finishers.submit(builder.finish, folder, analyzer, unique))
        return segments + [future.result() for future in running]


def _chunks(records: Iterable[Record]) -> Iterator[Chunk]:
    fields, size, limit = list[bytes](), 0, min(_CHUNK_SIZE, SEGMENT_SIZE)
    for record in records:
        fields += record
        id_, title, text, metadata, layout, _ = record
        size += len(id_) + len(title) + len(text) + len(metadata) + _DOCUMENT_COST
        if layout:
            size += len(layout) * (_LAYOUT_COST + len(title) // 6)
        if size >= limit:
            yield Chunk.of(fields, size)
            fields, size = [], 0
    if fields:
        yield Chunk.of(fields, size)


class _Builder:
    """One segment in the making."""

    def __init__(self, scanner: Executor) -> None:
        self.size = 0
        self._scanner, self._reader, self._scans = scanner, CorpusReader(), list[Future[None]]()
        self._writers = {name: RecordWriter(name) for name in BLOCK_BITS}
        self._chunks: list[Chunk] = []
        self._passage_counts: list[U32] = []

    def add(self, chunk: Chunk) -> None:
        counts, spans = _passage_spans(chunk.texts, chunk.layouts)
        self._scans.append(self._scanner.submit(self._reader.add, spans))
        # Another thread would wait for the GIL after each block, as this one hardly lets go of it.
        for name, writer in self._writers.items():
            writer.add(getattr(chunk, name))
        self._chunks.append(chunk)
        self._passage_counts.append(counts)
        self.size += chunk.size

    def finish(self, folder: Folder, analyzer: Analyzer, unique: bool) -> Segment:
        numbers, ids = number_strings(pack([i for chunk in self._chunks for i in chunk.ids]).spans)
        if ids.strings.size < len(numbers):
            if unique:
                raise DuplicateIdError(decode(ids.strings.at(int(np.bincount(numbers).argmax()))))
            return self._without_repeats().finish(folder, analyzer, unique)
        arrays = prefixed("ids", ids._asdict())
        for name, writer in self._writers.items():
            arrays |= prefixed(name, writer.arrays())
        arrays["firsts"] = firsts = bounds_of(np.concatenate(self._passage_counts))
        if any(any(chunk.origins) for chunk in self._chunks):
            origins = (o or bytes(ORIGIN.size) for chunk in self._chunks for o in chunk.origins)
            arrays["origins"] = np.frombuffer(b"".join(origins), np.int64).reshape(-1, 2)
        for scan in self._scans:
            scan.result()
        index, notes = _index(self._reader.corpus(), firsts, analyzer)
        return Segment(folder, write_file(folder, "segment", arrays | index, notes))

    def _without_repeats(self) -> "_Builder":
        latest: dict[bytes, Record] = {}
        for record in chain.from_iterable(map(Chunk.records, self._chunks)):
            latest.pop(record[0], None)
            latest[record[0]] = record
        builder = _Builder(executor(0))
        for chunk in _chunks(latest.values()):
            builder.add(chunk)
        return builder


def _passage_spans(texts: Strings, layouts: Strings) -> tuple[U32, Spans]:
    """How many passages each document has, and the spans of each one's title and text in turn."""
    counts = np.ones(layouts.size, np.uint32)
    if not layouts.bounds[-1]:
        return counts, texts.spans
    laid_out = {row: read_value(layout) for row, layout in enumerate(layouts.to_list()) if layout}
    counts[list(laid_out)] = [len(layout) for layout in laid_out.values()]
    rows = np.repeat(np.arange(layouts.size), counts)
    records = np.column_stack([2 * rows, 2 * rows + 1])
    starts, ends = texts.bounds[records], texts.bounds[records + 1]
    is_part = np.isin(rows, list(laid_out))
    parts = np.array([place[:2] for place in chain(*laid_out.values())], np.uint32)
    # A layout may come from a stranger's segment, and the scanner trusts its spans.
    parts = np.minimum(np.sort(parts), (ends - starts)[is_part, 1:]) + starts[is_part, 1:]
    starts[is_part, 1], ends[is_part, 1] = parts.T
    return counts, Spans(texts.data, starts.ravel(), ends.ravel())


def _index(
    corpus: Corpus, firsts: U32, analyzer: Analyzer
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The inverted index, and what the collection needs to choose languages."""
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
