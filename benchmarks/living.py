"""A collection in use: many small adds, a sync with nothing to do, and a folder of PDFs."""

import random
import shutil
import sys
import textwrap
import time
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from benchmarks.inputs import WORKLOADS, read_corpus
from benchmarks.measuring import Report, best_times, run_process
from vicinal import Collection

_VICINAL = Path(sys.executable).with_name("vicinal")
_BARE_PDFIUM = """
import multiprocessing, pathlib, sys, pypdfium2

def extract(path):
    with pypdfium2.PdfDocument(path) as pdf:
        return [page.get_textpage().get_text_range() for page in pdf]

if __name__ == "__main__":
    with multiprocessing.Pool() as pool:
        pool.map(extract, sorted(pathlib.Path(sys.argv[1]).iterdir()), 8)
"""


def run_adds(report: Report, scratch: Path, names: list[str]) -> None:
    docs, seconds = Collection.create(scratch / "added"), []
    Collection.create().add("loads the kernels")
    for document in read_corpus("en")[:5000]:
        start = time.perf_counter()
        docs.add(document)
        seconds.append(time.perf_counter() - start)
    thousands = np.reshape(seconds, (5, -1)).mean(axis=1) * 1e3
    figures = f"ms an add, by thousands: {thousands.round(2)}; slowest {max(seconds) * 1e3:.0f}"
    report.at_most(
        "5,000 adds, the last thousand over the second", thousands[-1] / thousands[1], 1.25, figures
    )
    Collection.open(shutil.copytree(scratch / "added", scratch / "compacted")).compact()
    queries = WORKLOADS["en"].queries()

    def just_opened(name: str):
        search = Collection.open(scratch / name).search
        return lambda: [search(query).ids for query in queries]

    times = best_times({name: partial(just_opened, name) for name in ("added", "compacted")})
    figures = (
        f"{docs.info()['segments']} segments, {times['added'] / len(queries) * 1e6:.1f} µs a query"
    )
    report.at_most(
        "search, over the compacted collection's", times["added"] / times["compacted"], 1.5, figures
    )


def run_sync(report: Report, scratch: Path, names: list[str]) -> None:
    texts = iter(document["text"] for document in read_corpus("en"))
    for number in range(10_000):
        (folder := scratch / "notes" / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.md").write_text("\n\n".join(next(texts) for _ in range(10)), "utf-8")
    index = partial(run_process, [_VICINAL, "index", scratch / "docs", scratch / "notes"])
    search = partial(run_process, [_VICINAL, "search", scratch / "docs", "how does a kernel work"])
    report.note("10,000 new files", f"{best_times({'': lambda: index}, 1)['']:.2f} s")
    times = best_times({"sync": lambda: index, "search": lambda: search})
    figures = f"{times['sync']:.2f} s, search {times['search']:.2f} s"
    report.at_most(
        "10,000 unchanged files, over one search", times["sync"] / times["search"], 2, figures
    )


def run_pdfs(report: Report, scratch: Path, names: list[str]) -> None:
    pages = _write_pdfs(scratch / "pdfs", 2000)
    (script := scratch / "bare.py").write_text(_BARE_PDFIUM)

    def index():
        shutil.rmtree(scratch / "docs", ignore_errors=True)
        return partial(run_process, [_VICINAL, "index", scratch / "docs", scratch / "pdfs"])

    bare = partial(run_process, [sys.executable, script, scratch / "pdfs"])
    times = best_times({"vicinal": index, "bare": lambda: bare}, 3)
    figures = f"{pages:,} pages in {times['vicinal']:.1f} s, pypdfium2 {times['bare']:.1f} s"
    report.at_most(
        "2,000 PDFs, over bare pypdfium2", times["vicinal"] / times["bare"], 1.25, figures
    )


def _write_pdfs(folder: Path, count: int) -> int:
    """Of 2 to 18 full pages, with an embedded font and running heads. Returns the pages."""
    folder.mkdir()
    registerFont(TTFont("Vera", "Vera.ttf"))
    texts = (document["text"] for document in read_corpus("en"))
    lines = (line for text in texts for line in textwrap.wrap(text, 90))
    sizes = random.Random(0).choices(range(2, 19), k=count)
    for number, size in enumerate(sizes):
        canvas = Canvas(str(folder / f"{number}.pdf"))
        for page in range(size):
            text = canvas.beginText(50, 800)
            text.setFont("Vera", 10)
            text.textLines([f"Report {number}", *islice(lines, 45), f"Page {page + 1}"])
            canvas.drawText(text)
            canvas.showPage()
        canvas.save()
    return sum(sizes)
