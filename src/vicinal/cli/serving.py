"""`vicinal serve`."""

from typing import Annotated

import typer
from typer import Option

from vicinal.cli.options import (
    AnyPath,
    Language,
    Rerank,
    Scheduler,
    Semantic,
    Workers,
    analysis,
    meaning,
)
from vicinal.cli.terminal import counted, say
from vicinal.errors import InputError
from vicinal.utf8 import legible

app = typer.Typer()


@app.command()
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
            metavar="SECRET", envvar="VICINAL_TOKEN", help="The variable hides it from other users."
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that it is reached by.")
    ] = None,
    rerank: Rerank = None,
    language: Language = None,
    semantic: Semantic = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Serve a search page and an HTTP API.

    Example: vicinal serve notes.vicinal
    """
    from vicinal.cli.opening import open_or_read, sharded
    from vicinal.collection.locations import is_collection
    from vicinal.server import serve

    if write and not is_collection(path):
        raise InputError("--write needs a collection, or changes would be lost; see vicinal index")
    opened = open_or_read(path, analysis(language) | meaning(semantic))
    with sharded(opened, workers, scheduler) as collection:
        serve(
            collection,
            host,
            port,
            token=token,
            write=write,
            hosts=allow_host or (),
            rerank=rerank,
            name=legible(path.resolve().name).removesuffix(".vicinal"),
            on_ready=lambda url: say(
                f"Serving {counted(len(collection), 'document')} at {url} Stop with Ctrl-C."
            ),
        )
