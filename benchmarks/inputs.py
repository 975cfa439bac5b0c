"""The corpora and queries that the benchmarks run on."""

import gzip
import json
import os
import random
from pathlib import Path
from typing import NamedTuple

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
    "zh": Workload("zh", _questions("xquad-zh", "cmrc2018")),
}


def corpus_file(language: str) -> Path:
    return LARGE / f"{language}.jsonl"


def read_corpus(language: str) -> list[dict[str, str]]:
    with corpus_file(language).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_tenfold(language: str, path: Path) -> None:
    """Ten shuffled copies. Each text gains a word of its own, so the vocabulary grows too."""
    documents, shuffle = read_corpus(language), random.Random(0).shuffle
    with path.open("w", encoding="utf-8") as file:
        for copy in range(10):
            shuffle(documents)
            for document in documents:
                id_ = f"{copy}x{document['_id']}"
                text = f"{document['text']} w{id_}" if copy else document["text"]
                row = document | {"_id": id_, "text": text}
                print(json.dumps(row, ensure_ascii=False), file=file)
