"""How many of a newsgroup message's nearest neighbours survive LSI, and random projections.

Usage: python examples/lsi_against_projections.py MESSAGES.jsonl[.gz] PICTURE.png
"""

import sys
from pathlib import Path

from vicinal.evaluate import Yardstick, compare
from vicinal.evaluate.plotting import plot_trials
from vicinal.features import Vectorizer
from vicinal.readers import read_documents

messages, picture = map(Path, sys.argv[1:])
texts = [row["text"] for _, row in read_documents(messages)]
yardstick = Yardstick(Vectorizer(min_df=2).fit_transform(texts))
trials = list(compare(yardstick, ["lsi", "gaussian", "sparse", "sign"], [50, 100, 250, 500, 1000]))
for method, dimensions, _, seconds, _, found in trials:
    figures = f"recall {found.neighbor_recall:.2f}, stress {found.stress:.4f}, {seconds:.2f} s"
    print(f"{method:8} {dimensions:4}: {figures}")
picture.write_bytes(plot_trials(trials, yardstick.k, None))
