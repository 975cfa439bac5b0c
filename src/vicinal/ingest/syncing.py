"""`sync`: making a collection hold what some files and folders hold."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from vicinal.collection import Collection
from vicinal.errors import InputError, number
from vicinal.ingest.batching import BatchedRun
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.run import Errand, OnProgress, Outcome, Run
from vicinal.ingest.sources import Found, find_sources, is_under
from vicinal.readers import Options
from vicinal.store.folders import PathLike

TIME_LIMIT = 120.0  # seconds


def sync(
    collection: Collection,
    sources: Iterable[PathLike] | PathLike | Found,
    options: Options | None = None,
    *,
    time_limit: float | None = None,
    wait: bool = True,
    threads: int | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Outcome:
    """Add what is new in the sources, replace what has changed, and remove what has vanished.

    What cannot be read is left as it was, and is among the `problems`. A long run commits now and
    then, so one that is cut short loses little. With `wait`, it ends with `catch_up`.
    """
    with collection.writer(threads) as writer:
        errand = errand_for(collection, sources, options, time_limit, on_progress)
        outcome = run_sync(partial(BatchedRun, writer), errand)
    if wait:
        collection.catch_up(threads=threads)
    return outcome


def errand_for(
    collection: Collection,
    sources: Iterable[PathLike] | PathLike | Found,
    options: Options | None,
    time_limit: float | None,
    on_progress: OnProgress,
) -> Errand:
    """Only under the writer's lock: an older listing could undo what another sync has added."""
    settings = (options or Options()).checked(), checked_time_limit(time_limit)
    if not isinstance(sources, Found):
        sources = find_sources(sources, _home_of(collection))
    return Errand(sources, *settings, on_progress)


def run_sync(start: Callable[[Errand], Run], errand: Errand) -> Outcome:
    (run := start(errand)).carry_out()
    if run.was_too_early():
        (again := start(errand._replace(found=replace(errand.found, has_stdin=False)))).carry_out()
        run.outcome.added += again.outcome.added
        run.outcome.problems = again.outcome.problems + run.stdin_problems
    return run.outcome


def checked_time_limit(seconds: float | None) -> float:
    return TIME_LIMIT if seconds is None else number("time_limit", seconds, 0.01, 1e6)


def forget(collection: Collection, source: PathLike) -> int:
    """Remove the documents that came from a file or folder, which need not exist any more."""
    place = Found(str(_home_of(collection))).name_of(os.path.realpath(Path(source).expanduser()))
    with collection.writer() as writer, writer.commit() as commit:
        files = writer.snapshot.ledger.files() if writer.snapshot.ledger else {}
        keys = [files.pop(name).key for name in list(files) if is_under(name, place)]
        if not keys:
            raise InputError(f"no document came from {os.fspath(source)}")
        commit.record_files(files)
        return commit.delete(Holdings(writer.snapshot.parts).ids_from(keys))


def _home_of(collection: Collection) -> Path:
    """The folder that files are named from."""
    return Path(os.path.realpath(collection.path)).parent if collection.path else Path.cwd()
