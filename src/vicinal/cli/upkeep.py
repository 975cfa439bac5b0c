"""The commands that look after a collection."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vicinal.cli import reports
from vicinal.cli.options import (
    AsJson,
    CollectionPath,
    Language,
    Lemmas,
    Semantic,
    StopWords,
    analysis,
    meaning,
)
from vicinal.cli.outputs import check_new
from vicinal.cli.terminal import counted, say, show_json
from vicinal.errors import InputError
from vicinal.utf8 import legible

app = typer.Typer()


@app.command()
def info(path: CollectionPath, as_json: AsJson = False) -> None:
    """Show a collection's size and settings.

    Example: vicinal info notes.vicinal
    """
    from vicinal.collection import Collection

    (show_json if as_json else reports.show_info)(Collection.open(path).info())


@app.command()
def export(
    path: CollectionPath,
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A new file; by default, standard output.")
    ] = None,
) -> None:
    """Write every document as JSON Lines.

    Example: vicinal export notes.vicinal notes.jsonl
    """
    from vicinal.collection import Collection
    from vicinal.interchange.jsonl import lines_of
    from vicinal.store.folders import replace_file

    lines = lines_of(Collection.open(path))
    check_new(file)
    if file is None:
        sys.stdout.buffer.writelines(lines)
    else:
        replace_file(file, lines)


@app.command()
def check(path: CollectionPath) -> None:
    """Verify the checksums and the structure of all that a collection holds.

    Example: vicinal check notes.vicinal
    """
    from vicinal.collection import Collection
    from vicinal.collection.checking import find_damage
    from vicinal.collection.locations import open_folder

    reports.show_problems(find_damage(open_folder(path)), is_fatal=True)
    say(f"{path} is sound. It holds {counted(len(Collection.open(path)), 'document')}.")


@app.command()
def delete(
    path: CollectionPath,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...")] = None,
    source: Annotated[
        Path | None, Option(metavar="PATH", help="All that came from this file or folder.")
    ] = None,
) -> None:
    """Delete documents by id: all of them, or none if one is unknown.

    Example: vicinal delete notes.vicinal notes/old.md
    """
    from vicinal.collection import Collection
    from vicinal.ingest import forget

    if bool(ids) == bool(source):
        raise InputError("give either ids or --source")
    collection, ids = Collection.open(path), list(map(legible, ids or ()))
    for id_ in ids:
        if id_ not in collection:
            raise InputError(f"{path} has no document with the id {id_!r}; nothing was deleted")
    count = forget(collection, source) if source else collection.delete(ids)
    say(f"Deleted {counted(count, 'document')}; {path} holds {len(collection):,}.")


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
    from vicinal.cli.opening import catch_up, resumable
    from vicinal.collection import Collection

    collection = Collection.open(path)
    collection.reindex(**analysis(language, stop_words, lemmas), **meaning(semantic), wait=False)
    with resumable(collection):
        catch_up(collection)
    reports.show_info(collection.info())
