"""Reading a test collection in the BEIR layout."""

import re
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from vicinal.errors import SourceError, describe
from vicinal.readers import read_documents
from vicinal.readers.opening import read_text

#: The grade of each judged document, by query.
Judgements = dict[str, dict[str, int]]

_HEADER = ("query-id", "corpus-id", "score")
_GRADE = re.compile(r"([+-]?\d{1,6})(?:[.,]0*)?", re.ASCII)


class JudgedSet(NamedTuple):
    """A corpus's file, its queries, and the grades of their relevant documents."""

    corpus: Path
    queries: dict[str, str]  # only those that have judgements
    judgements: Judgements


def read_beir(folder: Path, split: str = "test", needs_corpus: bool = True) -> JudgedSet:
    """A judged set, from a folder in BEIR's layout."""
    if not folder.is_dir():
        raise SourceError(
            folder, None, "it is not a folder" if folder.exists() else "it does not exist"
        )
    corpus = _find(folder, "corpus.jsonl") if needs_corpus else folder
    names = [f"qrels/{split}.tsv", "qrels.tsv" if split == "test" else f"qrels-{split}.tsv"]
    graded, path = _find(folder, *names), _find(folder, "queries.jsonl")
    rows = [(str(r["id"]), line, r) for line, r in read_documents(path)]
    judgements, queries = _read_judgements(graded, {id_ for id_, _, _ in rows}), dict[str, str]()
    for id_, line, row in rows:
        if id_ in judgements:
            if not isinstance(text := row.get("text"), str):
                raise SourceError(path, line, f"text must be a string, not {describe(text)}")
            if queries.setdefault(id_, text) != text:
                raise SourceError(path, line, f"another query has the id {id_!r}")
    if missing := judgements.keys() - queries.keys():
        raise SourceError(path, None, f"it lacks the judged query {min(missing)!r}")
    return JudgedSet(corpus, queries, judgements)


def _find(folder: Path, *names: str) -> Path:
    for name in names:
        for path in (folder / name, folder / f"{name}.gz"):
            if path.is_file():
                return path
    raise SourceError(folder, None, f"it is no BEIR folder: it has no {' or '.join(names)}")


def _read_judgements(path: Path, queries: Container[str]) -> Judgements:
    """Rows of query, document and grade; or of TREC's query, iteration, document and grade.

    A header with BEIR's names may put the columns in any order, among others.
    """
    judgements: Judgements = {}
    columns: list[int] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        separator = next((mark for mark in "\t;," if mark in line), None)
        cells = [cell.strip().strip('"') for cell in line.split(separator)]
        if set(_HEADER) <= set(names := [cell.lower() for cell in cells]):
            columns = list(map(names.index, _HEADER))
            continue
        if columns and len(cells) > max(columns):
            cells = [cells[column] for column in columns]
        cells = list(filter(None, cells))
        if len(cells) in (3, 4) and (grade := _GRADE.fullmatch(cells[-1])):
            judgements.setdefault(cells[0], {})[cells[-2]] = int(grade[1])
        elif cells and (judgements or columns or cells[0] in queries):
            # Other lines above the first judgement are a title or a header.
            reason = f"expected a query, a document and a whole grade, not {line.strip()[:60]!r}"
            raise SourceError(path, number, reason)
    if not judgements:
        raise SourceError(path, None, "it has no rows of query, document and grade")
    return judgements
