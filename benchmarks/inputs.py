"""The corpora and queries that the benchmarks run on."""

import gzip
import json
import os
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers import clean

DATA = Path(os.environ.get("VICINAL_DATA", "../shared/data"))
LARGE = Path(os.environ.get("VICINAL_LARGE", "build/large"))


class Workload(NamedTuple):
    language: str
    query_files: tuple[str, ...]

    def queries(self) -> list[str]:
        found = []
        for name in self.query_files:
            with gzip.open(DATA / name, "rt", encoding="utf-8") as lines:
                is_json = ".jsonl" in name
                found += [json.loads(x)["text"] if is_json else x.split("\t")[1] for x in lines]
        return [query.strip() for query in found]


def _questions(*sets: str) -> tuple[str, ...]:
    return tuple(f"retrieval/{name}/queries.jsonl.gz" for name in sets)


WORKLOADS = {
    "en": Workload("en", ("queries/msmarco-dev.tsv.gz",)),
    "nq": Workload("en", ("queries/nq.tsv.gz",)),
    "ru": Workload("ru", _questions("xquad-ru", "danetqa-ru")),
    "cs": Workload("cs", _questions("ctk-news-cs")),
    "zh": Workload("zh", _questions("xquad-zh", "cmrc2018")),
}


def corpus_file(language: str) -> Path:
    return LARGE / f"{language}.jsonl"


def read_corpus(language: str) -> list[dict[str, str]]:
    with corpus_file(language).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def tenfold(language: str) -> Iterator[dict[str, str]]:
    """Ten shuffled copies. Each text gains a word of its own, so the vocabulary grows too."""
    documents, shuffle = read_corpus(language), random.Random(0).shuffle
    for copy in range(10):
        shuffle(documents)
        for document in documents:
            id_ = f"{copy}x{document['_id']}"
            text = f"{document['text']} w{id_}" if copy else document["text"]
            yield document | {"_id": id_, "text": text}


def write_tenfold(language: str, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in tenfold(language))


def corpora(names: list[str]) -> Iterator[tuple[str, str, list[dict[str, str]]]]:
    """A label, a language and its documents: a thousand, all, and ten times as many."""
    for language in languages_of(names):
        yield f"{language} tiny", language, read_corpus(language)[:1000]
        yield language, language, read_corpus(language)
        yield f"{language} tenfold", language, list(tenfold(language))


def languages_of(names: list[str]) -> list[str]:
    return list(dict.fromkeys(WORKLOADS[name].language for name in names))


def runs_of_words(
    documents: list[dict[str, str]], language: str, size: int, count: int
) -> list[str]:
    """Queries that nothing was tuned to, drawn from the texts. Two Han characters are a word."""
    choose, found = random.Random(size), []
    word, gap = (r"[\u4e00-\u9fff]{2}", "") if language == "zh" else (r"[^\W\d_]{4,}", " ")
    while len(found) < count:
        text = " ".join(each["text"] for each in choose.sample(documents, 1 + size // 10))
        if size > 3:
            runs = [" ".join(re.findall(word, text)[:size])]
        else:
            runs = re.findall(rf"(?<!\w){gap.join([word] * size)}", text)
        found += [choose.choice(runs).lower()] if runs and clean(runs[0]) else []
    return [query for query in found if clean(query)]
