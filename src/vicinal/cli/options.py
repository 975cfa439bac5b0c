"""The arguments and options that commands share, and the settings that they stand for."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def expanded(path: Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  (it never raises)


CollectionPath = Annotated[
    Path, Argument(metavar="COLLECTION", help="The collection's folder.", callback=expanded)
]
AnyPath = Annotated[
    Path,
    Argument(
        metavar="COLLECTION", help="A collection, or a plain folder or file.", callback=expanded
    ),
]
Language = Annotated[
    str | None,
    Option(
        metavar="L", help="Codes such as cs or de,ru: one a script. A new collection's is auto."
    ),
]
StopWords = Annotated[
    Path | None, Option(metavar="FILE", help="Words to use in place of the built-in stop lists.")
]
Lemmas = Annotated[
    bool | None,
    Option(
        "--lemmas/--stems", help="Reduce words to lemmas or, as a new collection does, to stems."
    ),
]
Semantic = Annotated[
    str | None,
    Option(
        metavar="S",
        help="To search by meaning too: lsi, english, multilingual, "
        "or a model's hub name or folder. Or none, as in a new collection.",
    ),
]
Rerank = Annotated[
    str | None,
    Option(metavar="MODEL", help="A cross-encoder for the first hits, named as for --semantic."),
]
RerankDepth = Annotated[int | None, Option(metavar="N", min=1, help="The hits to rerank: 30.")]
Mode = Annotated[
    str | None,
    Option(metavar="M", help="keyword, semantic or hybrid; by default hybrid, given vectors."),
]
Feedback = Annotated[
    bool | None,
    Option(
        "--feedback/--no-feedback",
        help="Refine the query by its first hits, as hybrid with LSI does.",
    ),
]
Most = Annotated[int, Option("-k", metavar="N", min=1, help="The most hits to show.")]
Where = Annotated[
    str | None, Option(metavar="EXPR", help="A filter: 'year >= 2020 and tag in (a, b)'.")
]
Plot = Annotated[
    Path | None, Option(metavar="FILE", help="A new .png, .svg or .pdf; by default a .png here.")
]
Workers = Annotated[
    int | None, Option(metavar="N", min=1, help="Work on a Dask cluster of N local processes.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler.")
]
Seed = Annotated[
    int, Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same result.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
LabelField = Annotated[str | None, Option(metavar="NAME", help="A table's column of labels.")]


def analysis(
    language: str | None, stop_words: Path | None = None, lemmas: bool | None = None
) -> dict[str, Any]:
    """The analyzer's settings that the user gave."""
    from vicinal.readers.word_lists import read_word_list

    words = read_word_list(stop_words) if stop_words else None
    given = {"language": language, "stop_words": words, "lemmas": lemmas}
    return {name: value for name, value in given.items() if value is not None}


def meaning(semantic: str | None) -> dict[str, Any]:
    """The semantic setting, if the user gave one."""
    if semantic is None:
        return {}
    from vicinal.collection.semantics import name_of

    return {"semantic": None if semantic.lower() == "none" else name_of(semantic)}
