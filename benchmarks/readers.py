"""Each kind of file to a list of documents, beside the library that people use for it."""

import html
import json
from functools import partial
from pathlib import Path

import docx
import pandas as pd
from selectolax.lexbor import LexborHTMLParser

from benchmarks.inputs import languages_of, read_corpus
from benchmarks.measuring import Report, best_times
from vicinal.readers import read_documents

SIZES = (2_000, 20_000)  # rows, or paragraphs


def _rows(read):
    return lambda path: read(path).to_dict("records")


def _json_lines(path: Path) -> list:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


PEERS = {
    "csv": _rows(pd.read_csv),
    "xlsx": _rows(partial(pd.read_excel, engine="calamine")),
    "parquet": _rows(pd.read_parquet),
    "jsonl": _json_lines,
    "json": lambda path: json.loads(path.read_bytes()),
    "html": lambda path: LexborHTMLParser(path.read_bytes()).body.text(separator="\n"),
    "docx": lambda path: [paragraph.text for paragraph in docx.Document(path).paragraphs],
    "md": lambda path: path.read_text("utf-8").split("\n\n"),
}


def run(report: Report, scratch: Path, names: list[str]) -> None:
    for language in languages_of(names):
        for size in SIZES:
            _write(read_corpus(language)[:size], scratch)
            for kind, peer in PEERS.items():
                calls = {"ours": lambda path: list(read_documents(path)), "theirs": peer}
                trials = {n: partial(partial, c, scratch / f"a.{kind}") for n, c in calls.items()}
                ours, theirs = best_times(trials, 3).values()
                figures = f"{1000 * ours:.1f} ms, beside {1000 * theirs:.1f} ms"
                report.at_least(f"{language}, {size:,} in {kind}", theirs / ours, 1, figures)


def _write(documents: list[dict[str, str]], folder: Path) -> None:
    texts = ["".join(filter(str.isprintable, each["text"])).lstrip("=") for each in documents]
    table = pd.DataFrame(documents).assign(text=texts, year=2000, price=2.5)
    table.to_csv(folder / "a.csv", index=False)
    table.to_excel(folder / "a.xlsx", index=False)
    table.to_parquet(folder / "a.parquet")
    for kind in ("json", "jsonl"):
        table.to_json(
            folder / f"a.{kind}", orient="records", force_ascii=False, lines=kind == "jsonl"
        )
    page = "".join(f"<p>{html.escape(text)}</p>" for text in texts)
    (folder / "a.html").write_text(f"<meta charset=utf-8>{page}", "utf-8")
    (folder / "a.md").write_text("\n\n".join(texts), "utf-8")
    end = (document := docx.Document()).add_paragraph()
    for text in texts:
        end.insert_paragraph_before(text)
    document.save(folder / "a.docx")
