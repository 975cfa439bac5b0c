"""The commands. Each imports the engine only when it runs, so that `--help` is instant."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from vicinal.cli import reports
from vicinal.cli.terminal import counted, progress, say, show_json
from vicinal.errors import InputError, one_of

if TYPE_CHECKING:
    from vicinal.collection import Collection
    from vicinal.ingest import Source

app = typer.Typer(
    help="Search your documents, with no server.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _expanded(path: Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  (it never raises)


CollectionPath = Annotated[
    Path, Argument(metavar="COLLECTION", help="The collection's folder.", callback=_expanded)
]
AnyPath = Annotated[
    Path,
    Argument(
        metavar="COLLECTION", help="A collection, or a plain folder or file.", callback=_expanded
    ),
]
Language = Annotated[
    str | None,
    Option(metavar="L", help="auto (the default), or codes such as cs or de,ru: one a script."),
]
StopWords = Annotated[
    Path | None, Option(metavar="FILE", help="Words to use in place of the built-in stop lists.")
]
Lemmas = Annotated[
    bool | None, Option("--lemmas/--stems", help="Reduce words to lemmas, or to stems (default).")
]
Semantic = Annotated[
    str | None, Option(metavar="S", help="lsi, to search by meaning too; or none (the default).")
]
Mode = Annotated[
    str | None,
    Option(metavar="M", help="keyword, semantic or hybrid: the default if there are vectors."),
]
Feedback = Annotated[
    bool | None,
    Option("--feedback/--no-feedback", help="Refine the query by its first hits, as hybrid does."),
]
Most = Annotated[int, Option("-k", metavar="N", min=1, help="The most hits to show.")]
Where = Annotated[
    str | None, Option(metavar="EXPR", help="A filter: 'year >= 2020 and tag in (a, b)'.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]


@app.command()
def index(
    path: CollectionPath,
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE...", help="Folders, or .txt, .md and .jsonl files.")
    ],
    language: Language = None,
    semantic: Semantic = None,
    stop_words: StopWords = None,
    lemmas: Lemmas = None,
) -> None:
    """Add files to a collection, which is created if need be.

    Example: vicinal index notes.vicinal ~/notes
    """
    from vicinal.collection import Collection
    from vicinal.collection.locations import is_collection
    from vicinal.ingest import creating, find_sources

    settings, meaning = _settings(language, stop_words, lemmas), _meaning(semantic)
    files = find_sources(sources, Path(os.path.realpath(path)).parent)
    opened = (
        nullcontext(Collection.open(path))
        if is_collection(path)
        else creating(path, **settings, **meaning)
    )
    with opened as collection:
        _refuse_other_settings(collection, settings)
        added = _add(collection, files)
    facts = collection.info()
    if not meaning.items() <= facts.items():
        collection.reindex(**meaning)
    languages = reports.describe_languages(facts)
    say(
        f"Indexed {counted(added, 'document')} from {counted(len(files), 'file')}; "
        f"{path} holds {len(collection):,}. Language: {languages}."
    )


@app.command()
def search(
    path: AnyPath,
    query: Annotated[
        str, Argument(metavar="QUERY", help='Words, "phrases", +required, -excluded, prefix*.')
    ],
    k: Most = 10,
    mode: Mode = None,
    where: Where = None,
    feedback: Feedback = None,
    language: Language = None,
    semantic: Semantic = None,
    as_json: AsJson = False,
) -> None:
    """Find the documents that best match a query.

    Example: vicinal search ~/notes "when do hedgehogs sleep"
    """
    from vicinal.ingest import legible

    collection = _open_or_read(path, _settings(language) | _meaning(semantic), mode)
    where = where and legible(where)
    hits = collection.search(legible(query), k, mode, where, syntax=True, feedback=feedback)
    reports.show_hits(hits, as_json)


@app.command()
def similar(
    path: AnyPath,
    id_: Annotated[str, Argument(metavar="ID", help="A document's id.")],
    k: Most = 10,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """Find the documents most like one.

    Example: vicinal similar notes.vicinal notes/hedgehogs.md
    """
    from vicinal.ingest import legible

    hits = _open_or_read(path, {}).similar(legible(id_), k, where and legible(where))
    reports.show_hits(hits, as_json)


@app.command()
def topics(
    path: AnyPath,
    count: Annotated[int, Option("-n", metavar="N", min=1, help="The most topics to show.")] = 10,
    words: Annotated[int, Option(metavar="N", min=1, help="The words to show of each.")] = 8,
    as_json: AsJson = False,
) -> None:
    """Show the leading themes that LSI has found, as weighted words.

    Example: vicinal topics notes.vicinal
    """
    reports.show_topics(_open_or_read(path, {}, "semantic").topics(count, words), as_json)


@app.command()
def info(path: CollectionPath, as_json: AsJson = False) -> None:
    """Show a collection's size and settings.

    Example: vicinal info notes.vicinal
    """
    from vicinal.collection import Collection

    (show_json if as_json else reports.show_info)(Collection.open(path).info())


@app.command()
def delete(path: CollectionPath, ids: Annotated[list[str], Argument(metavar="ID...")]) -> None:
    """Delete documents by id: all of them, or none if one is unknown.

    Example: vicinal delete notes.vicinal notes/old.md
    """
    from vicinal.collection import Collection
    from vicinal.ingest import legible

    collection, ids = Collection.open(path), list(map(legible, ids))
    for id_ in ids:
        if id_ not in collection:
            raise InputError(f"{path} has no document with the id {id_!r}; nothing was deleted")
    say(f"Deleted {counted(collection.delete(ids), 'document')}; {path} holds {len(collection):,}.")


@app.command()
def compact(path: CollectionPath) -> None:
    """Erase deleted documents from the disk.

    Example: vicinal compact notes.vicinal
    """
    from vicinal.collection import Collection

    collection = Collection.open(path)
    collection.compact()
    reports.show_info(collection.info())


@app.command()
def reindex(
    path: CollectionPath,
    language: Language = None,
    semantic: Semantic = None,
    stop_words: StopWords = None,
    lemmas: Lemmas = None,
) -> None:
    """Analyse a collection's documents again, with other settings.

    Example: vicinal reindex notes.vicinal --language cs
    """
    from vicinal.collection import Collection

    collection = Collection.open(path)
    collection.reindex(**_settings(language, stop_words, lemmas), **_meaning(semantic))
    reports.show_info(collection.info())


@app.command("eval")
def evaluate(
    folder: Annotated[
        Path, Argument(metavar="BEIR_FOLDER", help="With corpus.jsonl, queries.jsonl and qrels.")
    ],
    split: Annotated[str, Option(metavar="NAME", help="Which judgements to use.")] = "test",
    language: Language = None,
    stop_words: StopWords = None,
    lemmas: Lemmas = None,
    semantic: Semantic = None,
    mode: Annotated[
        list[str] | None,
        Option(metavar="M", help="keyword, semantic or hybrid; or several, to compare them."),
    ] = None,
    feedback: Feedback = None,
    run_file: Annotated[
        Path | None, Option("--run", metavar="FILE", help="Also write a TREC run file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure search quality on a judged test collection.

    Example: vicinal eval scifact --run scifact.run
    """
    from vicinal.evaluate import measure, read_beir, run_queries, write_trec_run

    modes = [name.strip() for given in mode or () for name in given.split(",")]
    if run_file and len(modes) > 1:
        raise InputError("--run takes the results of one mode, not of several")
    judged, settings = read_beir(folder, split), _settings(language, stop_words, lemmas)
    collection = _read(judged.corpus, settings | _meaning(semantic), modes)
    runs = {m: run_queries(collection, judged.queries, m or None, feedback) for m in modes or [""]}
    if run_file:
        write_trec_run(next(iter(runs.values())), run_file)
    reports.show_measures({m: measure(run, judged.judgements) for m, run in runs.items()}, as_json)


def _settings(
    language: str | None, stop_words: Path | None = None, lemmas: bool | None = None
) -> dict[str, Any]:
    """The analyzer's settings that the user gave."""
    from vicinal.readers.word_lists import read_word_list

    words = read_word_list(stop_words) if stop_words else None
    given = {"language": language, "stop_words": words, "lemmas": lemmas}
    return {name: value for name, value in given.items() if value is not None}


def _meaning(semantic: str | None) -> dict[str, Any]:
    """The semantic setting, if the user gave one."""
    if semantic is None:
        return {}
    name = one_of("semantic", semantic.lower(), ["lsi", "none"])
    return {"semantic": None if name == "none" else name}


def _open_or_read(path: Path, settings: dict[str, Any], mode: str | None = None) -> "Collection":
    from vicinal.collection import Collection
    from vicinal.collection.locations import is_collection

    if not is_collection(path):
        return _read(path, settings, [mode] if mode else [])
    collection = Collection.open(path)
    if settings:
        _refuse_other_settings(collection, settings)
    return collection


def _refuse_other_settings(collection: "Collection", settings: dict[str, Any]) -> None:
    analysis, analyzer = dict(settings), collection.analyzer
    is_same = (
        "semantic" not in settings or analysis.pop("semantic") == collection.info()["semantic"]
    )
    if not is_same or analyzer.changed(**analysis) != analyzer.changed():
        raise InputError(f"{collection.path} has other settings; change them with vicinal reindex")


def _read(path: Path, settings: dict[str, Any], modes: list[str]) -> "Collection":
    """A collection in memory, with vectors if a mode needs them."""
    from vicinal.collection import Collection
    from vicinal.collection.scoring import MODES
    from vicinal.ingest import find_sources

    if any(one_of("mode", mode, MODES) != "keyword" for mode in modes):
        settings = {"semantic": "lsi"} | settings
    collection = Collection.create(**settings)
    added = _add(collection, find_sources([path], path if path.is_dir() else path.parent))
    languages = reports.describe_languages(collection.info())
    say(f"Read {counted(added, 'document')}. Language: {languages}.")
    return collection


def _add(collection: "Collection", files: "list[Source]") -> int:
    from vicinal.ingest import add_files

    with progress("Indexing", sum(file.size for file in files)) as on_progress:
        return add_files(collection, files, on_progress)
