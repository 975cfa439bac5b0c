"""How few edit distances an exact search needs, by the number of pivots and of typing errors.

Usage: python examples/nearest_strings.py TEXTS.jsonl[.gz] PICTURE.png
"""

import random
import sys
from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure

from vicinal.mapping import PivotTable
from vicinal.neighbors import FilterRefine
from vicinal.readers import read_documents

ERRORS = (1, 2, 4, 8, 16, 32)


def mistyped(text: str, errors: int) -> str:
    for _ in range(errors):
        at = random.randrange(len(text) or 1)
        text = text[:at] + random.choice(["", "x", "x" + text[at : at + 1]]) + text[at + 1 :]
    return text


random.seed(0)
source, picture = map(Path, sys.argv[1:])
texts = [row["text"] for _, row in islice(read_documents(source), 100_000)]
queries = [[mistyped(text, errors) for text in random.choices(texts, k=100)] for errors in ERRORS]

axes = (figure := Figure((7, 3.2), 90, layout="constrained")).subplots()
for pivots in (4, 16, 64):
    index, calls = FilterRefine.build(texts, PivotTable(pivots, "levenshtein")), []
    for batch in queries:
        before = index.distance_calls
        index.search(batch, k=1)
        calls.append((index.distance_calls - before) / len(batch))
    print(f"{pivots} pivots:", *map(round, calls))
    axes.loglog(ERRORS, calls, marker="o", label=f"{pivots} pivots")
axes.axhline(len(texts), color="grey", linestyle=":", label="a scan")
axes.set_xticks(ERRORS, map(str, ERRORS))
axes.set(xlabel="Typing errors", ylabel="Distances for a query")
axes.minorticks_off()
figure.legend(loc="outside right center", frameon=False)
figure.savefig(picture)
