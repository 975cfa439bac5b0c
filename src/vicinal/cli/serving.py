"""`vicinal serve`."""

from typing import Annotated

import typer
from typer import Option

from vicinal.cli.options import (
    AnyPath,
    Language,
    Lemmas,
    Rerank,
    RerankDepth,
    Scheduler,
    Semantic,
    StopWords,
    Workers,
    analysis,
    meaning,
)
from vicinal.cli.tables import reads_tables
from vicinal.cli.terminal import counted, say
from vicinal.errors import InputError
from vicinal.readers import Options
from vicinal.utf8 import legible

app = typer.Typer()


@app.command()
@reads_tables
def serve(
    path: AnyPath,
    port: Annotated[
        int, Option(metavar="P", min=0, max=65535, help="0 takes any that is free.")
    ] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in, with the token.")
    ] = "127.0.0.1",
    write: Annotated[
        bool, Option("--write", help="Allow adding and deleting, with the token.")
    ] = False,
    token: Annotated[
        str | None,
        Option(
            metavar="SECRET",
            envvar="VICINAL_TOKEN",
            help="12 or more characters. VICINAL_TOKEN hides it from other users.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that it is reached by.")
    ] = None,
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
) -> None:
    """Serve a search page and an HTTP API.

    Example: vicinal serve notes.vicinal
    """
    from vicinal.cli.clusters import sharded
    from vicinal.cli.opening import open_or_read
    from vicinal.collection.locations import is_collection
    from vicinal.server import serve

    if write and not is_collection(path):
        raise InputError("--write needs a collection, or changes would be lost; see vicinal index")
    opened = open_or_read(
        path, analysis(language, stop_words, lemmas) | meaning(semantic), None, options
    )
    with sharded(opened, workers, scheduler) as collection:
        serve(
            collection,
            host,
            port,
            token=token,
            write=write,
            allow_hosts=allow_host or (),
            rerank=rerank,
            rerank_depth=rerank_depth,
            name=legible(path.resolve().name).removesuffix(".vicinal"),
            on_ready=lambda url: say(
                f"Serving {counted(len(collection), 'document')} at {url} Stop with Ctrl-C."
            ),
        )
