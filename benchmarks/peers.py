"""The other engines, each set up to do vicinal's analysis in the fastest way that it offers.

They drop vicinal's stop words and use the same Snowball stemmers; Chinese is characters plus pairs.
Their queries are lower-cased and freed of punctuation and stop words before the clock starts.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bm25s
import numpy as np
import pandas as pd
import Stemmer
import tantivy
from pyterrier_pisa import PisaIndex

from vicinal.kernels.weights import K1, B
from vicinal.text.languages import LANGUAGES, built_in_stop_words

STOP_WORDS = {
    word.lstrip("'") if code == "en" else word
    for code in ("en", "ru")
    for word in built_in_stop_words(LANGUAGES[code])
}

KINDS = 20  # the values of a field to filter by

_WORD = re.compile(r"[^\W_]+")
_HAN_OR_OTHER = re.compile(r"([\u4e00-\u9fff]+)|([^\s\u4e00-\u9fff]+)")


def clean(text: str) -> str:
    words = _WORD.findall(text.lower().replace("ё", "е"))
    return " ".join(word for word in words if word not in STOP_WORDS)


class Analysis:
    """Cleaned text to terms, for an engine that cannot do it for the language itself."""

    def __init__(self, language: str) -> None:
        self._is_chinese = language == "zh"
        self._stem = Stemmer.Stemmer(
            LANGUAGES["en" if self._is_chinese else language].name
        ).stemWords

    def __call__(self, text: str) -> list[str]:
        if not self._is_chinese:
            return self._stem(text.split())
        terms = []
        for han, other in _HAN_OR_OTHER.findall(text):
            terms += [*han, *map(str.__add__, han, han[1:])] if han else self._stem([other])
        return terms


class Tantivy:
    def __init__(self, language: str, documents: list[dict[str, str]]) -> None:
        self._documents, self._language = documents, language
        self._ids = [document["_id"] for document in documents]
        # It cannot analyse Chinese or Czech, so it is given the terms ready made, free of charge.
        self._analysis = Analysis(language) if language in ("zh", "cs") else None
        if self._analysis:
            self._terms = [" ".join(self._analysis(clean(d["text"]))) for d in documents]

    def build(self, path: Path, threads: int, with_rows: bool = False) -> None:
        """`with_rows` adds a column that makes ids quick to read, and the build slower."""
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
        builder.add_bytes_field("source", stored=True)
        builder.add_text_field("text", stored=not self._analysis, tokenizer_name="own")
        builder.add_bytes_field("original", stored=True)
        builder.add_integer_field("row", fast=with_rows)
        builder.add_integer_field("kind", indexed=with_rows, fast=with_rows)
        path.mkdir()
        self.index = tantivy.Index(builder.build(), str(path))
        self.index.register_tokenizer("own", self._analyzer())
        self.path, self._with_rows = path, with_rows
        self._write([range(len(self._documents))], threads, is_new=True)

    def replace(self, batches: list[range]) -> None:
        """The documents of these rows, in a commit for each batch."""
        self._write(batches, 2, is_new=False)

    def _write(self, batches: list[range], threads: int, is_new: bool) -> None:
        writer = self.index.writer(1_000_000_000, threads)
        for rows in batches:
            for row in rows:
                given, document = self._documents[row], tantivy.Document()
                document.add_text("id", given["_id"])
                document.add_bytes("source", given["source"].encode())
                document.add_text("text", self._terms[row] if self._analysis else given["text"])
                if self._analysis:
                    document.add_bytes("original", given["text"].encode())
                if self._with_rows:
                    document.add_integer("row", row)
                    document.add_integer("kind", row % KINDS)
                if not is_new:
                    writer.delete_documents_by_term("id", given["_id"])
                writer.add_document(document)
            writer.commit()
        writer.wait_merging_threads()
        self.index.reload()
        self.searcher = self.index.searcher()

    def search(self, query: str, k: int) -> tuple[list[str], list[float]]:
        return self.run(self.parse(query), k)

    def parse(self, query: str, form: str = "{}") -> tantivy.Query:
        words = " ".join(self._analysis(query)) if self._analysis else query
        return self.index.parse_query(form.format(words), ["text"])

    def run(self, query: tantivy.Query, k: int = 10) -> tuple[list[str], list[float]]:
        hits = self.searcher.search(query, k, count=False).hits
        rows = self.searcher.fast_field_values("row", [address for _, address in hits])
        return [self._ids[row] for row in rows], [score for score, _ in hits]

    def search_many(self, queries: list[str], k: int) -> None:
        for query in queries:
            self.search(query, k)

    def _analyzer(self) -> tantivy.TextAnalyzer:
        if self._analysis:
            return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).build()
        return (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
            .filter(tantivy.Filter.lowercase())
            .filter(tantivy.Filter.custom_stopword(sorted(STOP_WORDS)))
            .filter(tantivy.Filter.stemmer(LANGUAGES[self._language].name))
            .build()
        )


class Bm25s:
    def __init__(self, language: str, documents: list[dict[str, str]]) -> None:
        self._analysis = Analysis(language)
        self._ids = np.array([document["_id"] for document in documents], object)
        self._index = bm25s.BM25(k1=K1, b=B, backend="numba")
        self._index.index(
            [self._analysis(clean(d["text"])) for d in documents], show_progress=False
        )

    def search_many(self, queries: list[str], k: int) -> None:
        terms = [self._analysis(query) or [""] for query in queries]
        self._ids[self._index.retrieve(terms, k=k, n_threads=1, show_progress=False).documents]


class Pisa:
    """It reads only ASCII and stems only English, so other terms go in as hexadecimal."""

    ALGORITHMS = ("maxscore", "block_max_maxscore", "block_max_wand")

    def __init__(self, language: str, documents: list[dict[str, str]], path: Path) -> None:
        self._analysis = None if language == "en" else Analysis(language)
        stemmer = "none" if self._analysis else "porter2"
        self._index = PisaIndex(str(path), text_field="text", stemmer=stemmer, stops="none")
        with _silenced():
            self._index.index(
                {"docno": d["_id"], "text": self._spell(clean(d["text"]))} for d in documents
            )

    def searcher(self, k: int, algorithm: str, is_quantised: bool):
        with _silenced():
            retrieve = self._index.bm25(
                K1, B, k, threads=1, query_algorithm=algorithm, precompute_impact=is_quantised
            )

        def search_many(queries: list[str]) -> None:
            numbers = list(map(str, range(len(queries))))
            retrieve(pd.DataFrame({"qid": numbers, "query": list(map(self._spell, queries))}))

        return search_many

    def _spell(self, text: str) -> str:
        return (
            " ".join([t.encode().hex() for t in self._analysis(text)]) if self._analysis else text
        )


@contextmanager
def _silenced() -> Iterator[None]:
    """PISA logs from C++, past Python's streams."""
    sys.stdout.flush()
    kept = [os.dup(stream) for stream in (1, 2)]
    with Path(os.devnull).open("w") as nowhere:
        try:
            for stream in (1, 2):
                os.dup2(nowhere.fileno(), stream)
            yield
        finally:
            for stream, original in zip((1, 2), kept, strict=True):
                os.dup2(original, stream)
                os.close(original)
