"""The HSE lab on nearest-neighbour retrieval, from end to end, on a folder of articles."""

import argparse
import tempfile
import timeit
from functools import partial
from pathlib import Path

from vicinal.features import Vectorizer
from vicinal.interchange import hse
from vicinal.neighbors import Flat
from vicinal.readers.opening import read_text
from vicinal.readers.word_lists import read_word_list

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="with a .txt file for each article")
parser.add_argument("query")
parser.add_argument("--stop-words", type=Path)
arguments = parser.parse_args()

paths = sorted(arguments.folder.glob("*.txt"))
texts = list(map(read_text, paths))
stop_words = read_word_list(arguments.stop_words) if arguments.stop_words else []


def prepare(count):
    """For the first articles: a vectorizer, their vectors, and the three ways to search them."""
    vectorizer = Vectorizer("hse-tfidf", stop_words=stop_words)
    vectors = vectorizer.fit_transform(texts[:count])
    tree = hse.lab_tree(vectors)
    searches = {
        "every row": partial(Flat.build(vectors).search, k=3),
        "one descent": tree.descend,
        "backtracking": partial(tree.search, k=3),
    }
    return vectorizer, hse.Engine(texts[:count], vectors, tree), searches


def show(label, found):
    hits = zip(found.ids[0], found.distances[0], strict=True)
    print(f"{label}:", ", ".join(f"{paths[row].name} {distance:.6f}" for row, distance in hits))


vectorizer, engine, searches = prepare(len(texts))
query = vectorizer.transform([arguments.query])
print("The query's vector stands for", vectorizer.inverse_transform(query)[0])
for label, search in searches.items():
    show(label, search(query))

with tempfile.TemporaryDirectory() as folder:
    hse.write_vectorizer(vectorizer, Path(folder, "vectorizer.json"))
    hse.write_engine(engine, Path(folder, "engine.json"))
    query = hse.read_vectorizer(Path(folder, "vectorizer.json"), stop_words).transform(
        [arguments.query]
    )
    show(
        "backtracking, reloaded", hse.read_engine(Path(folder, "engine.json")).tree.search(query, 3)
    )

for count in sorted({min(count, len(texts)) for count in (10, 100, 500)}):
    vectorizer, _, searches = prepare(count)
    query = vectorizer.transform([arguments.query])
    times = {
        label: min(timeit.repeat(partial(s, query), number=1)) for label, s in searches.items()
    }
    print(f"{count} documents:", ", ".join(f"{n} {t * 1e3:.2f} ms" for n, t in times.items()))
