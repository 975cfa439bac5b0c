"""The main commands. Each imports the engine only when it runs, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import vicinal
from vicinal.cli import classifying, neural_commands, reducing, reports, serving, upkeep
from vicinal.cli.options import (
    AnyPath,
    AsJson,
    CollectionPath,
    Feedback,
    Language,
    Lemmas,
    Mode,
    Most,
    Rerank,
    RerankDepth,
    Scheduler,
    Semantic,
    StopWords,
    Where,
    Workers,
    analysis,
    meaning,
)
from vicinal.cli.outputs import check_new
from vicinal.cli.tables import reads_tables
from vicinal.cli.terminal import SOME_LEFT_OUT, progress, say, show_json
from vicinal.errors import InputError
from vicinal.readers import Options
from vicinal.utf8 import legible

app = typer.Typer(
    help="Search your documents, with no server.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(upkeep.app)
app.add_typer(neural_commands.app)
app.add_typer(reducing.app)
app.add_typer(serving.app)
app.add_typer(classifying.app, name="classify")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"vicinal {vicinal.__version__}")
        raise typer.Exit


@app.callback()
def _shared(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show it and exit.")
    ] = False,
) -> None:
    pass


@app.command()
@reads_tables
def index(
    path: CollectionPath,
    sources: Annotated[
        list[str],
        Argument(metavar="SOURCE...", help="Folders and files; or - for JSON Lines on stdin."),
    ],
    language: Language = None,
    semantic: Semantic = None,
    stop_words: StopWords = None,
    lemmas: Lemmas = None,
    *,
    options: Options,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For reading one file; 120 by default.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> int:
    """Bring a collection into step with files, creating it if need be.

    Example: vicinal index notes.vicinal ~/notes
    """
    from vicinal.cli.clusters import cluster_for
    from vicinal.cli.opening import (
        catch_up,
        opened_or_created,
        refuse_other_settings,
        resumable,
    )
    from vicinal.ingest import sync

    settings, wanted = analysis(language, stop_words, lemmas), meaning(semantic)
    with opened_or_created(path, settings, wanted) as collection, resumable(collection):
        if workers or scheduler:  # which would leave all the vectors to this process
            refuse_other_settings(collection, wanted)
        with cluster_for(workers, scheduler) as cluster, progress("Indexing") as on_progress:
            outcome = (cluster.sync if cluster else sync)(
                collection,
                sources,
                options,
                time_limit=time_limit,
                wait=False,
                on_progress=on_progress,
            )
        did_nothing = not any(
            [outcome.added, outcome.replaced, outcome.removed, outcome.moved, outcome.unchanged]
        )
        reports.show_problems(outcome.problems, is_fatal=did_nothing)
        facts = collection.info()
        if not wanted.items() <= facts.items():
            collection.reindex(**wanted, wait=False)
        catch_up(collection)
    holds = f"{path} holds {len(collection):,}. Language: {reports.describe_languages(facts)}."
    say(f"{reports.describe_sync(outcome)} {holds}")
    if as_json:
        show_json(vars(outcome) | {"problems": list(map(str, outcome.problems))})
    return SOME_LEFT_OUT if outcome.problems else 0


@app.command()
@reads_tables
def search(
    path: AnyPath,
    query: Annotated[
        str, Argument(metavar="QUERY", help='Words, "phrases", +required, -excluded, prefix*.')
    ],
    k: Most = 10,
    mode: Mode = None,
    where: Where = None,
    feedback: Feedback = None,
    rerank: Rerank = None,
    rerank_depth: RerankDepth = None,
    language: Language = None,
    semantic: Semantic = None,
    stop_words: StopWords = None,
    lemmas: Lemmas = None,
    *,
    options: Options,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Find the documents that best match a query.

    Example: vicinal search ~/notes "when do hedgehogs sleep"
    """
    from vicinal.cli.clusters import sharded
    from vicinal.cli.opening import open_or_read

    settings = analysis(language, stop_words, lemmas) | meaning(semantic)
    opened = open_or_read(path, settings, mode, options)
    query, where = legible(query), where and legible(where)
    with sharded(opened, workers, scheduler) as collection:
        hits = collection.search(
            query,
            k,
            mode,
            where,
            syntax=True,
            feedback=feedback,
            rerank=rerank,
            rerank_depth=rerank_depth,
        )
        reports.show_hits(hits, as_json)
        if suggestion := collection.suggest(query):
            say(f"Did you mean: {suggestion.strip()}")


@app.command()
@reads_tables
def similar(
    path: AnyPath,
    id_: Annotated[str, Argument(metavar="ID", help="A document's id.")],
    k: Most = 10,
    where: Where = None,
    *,
    options: Options,
    as_json: AsJson = False,
) -> None:
    """Find the documents most like one.

    Example: vicinal similar notes.vicinal notes/hedgehogs.md
    """
    from vicinal.cli.opening import open_or_read

    hits = open_or_read(path, {}, None, options).similar(legible(id_), k, where and legible(where))
    reports.show_hits(hits, as_json)


@app.command()
@reads_tables
def topics(
    path: AnyPath,
    count: Annotated[int, Option("-n", metavar="N", min=1, help="The most topics to show.")] = 10,
    terms: Annotated[int, Option(metavar="N", min=1, help="The terms to show of each.")] = 8,
    *,
    options: Options,
    as_json: AsJson = False,
) -> None:
    """Show the leading themes that LSI has found, as weighted words.

    Example: vicinal topics notes.vicinal
    """
    from vicinal.cli.opening import open_or_read

    reports.show_topics(open_or_read(path, {}, "semantic", options).topics(count, terms), as_json)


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
    rerank: Rerank = None,
    rerank_depth: RerankDepth = None,
    run_file: Annotated[
        Path | None, Option("--run", metavar="FILE", help="A new file for the TREC run.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure search quality on a judged test collection.

    Example: vicinal eval scifact --run scifact.run
    """
    from vicinal.cli.opening import read_into_memory
    from vicinal.evaluate import measure, read_beir, run_queries, write_trec_run

    modes = [name.strip() for given in mode or () for name in given.split(",")]
    if run_file and len(modes) > 1:
        raise InputError("--run takes the results of one mode, not of several")
    check_new(run_file)
    judged, settings = read_beir(folder, split), analysis(language, stop_words, lemmas)
    collection = read_into_memory(
        judged.corpus, settings | meaning(semantic), modes, None, is_strict=True
    )
    runs = {
        m: run_queries(collection, judged.queries, m or None, feedback, rerank, rerank_depth)
        for m in modes or [""]
    }
    if run_file:
        write_trec_run(next(iter(runs.values())), run_file)
    reports.show_measures({m: measure(run, judged.judgements) for m, run in runs.items()}, as_json)
