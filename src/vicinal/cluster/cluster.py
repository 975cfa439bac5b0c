"""`Cluster`: the public face of work on Dask."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

from distributed import Client

from vicinal.cluster.indexing import ClusterRun
from vicinal.cluster.link import Link
from vicinal.cluster.partitions import Partitions, from_dask
from vicinal.cluster.reading import read_field
from vicinal.cluster.sharding import ShardedCollection
from vicinal.cluster.starting import join, start
from vicinal.collection import Collection
from vicinal.collection.locations import open_folder
from vicinal.errors import InputError, describe, number, positive
from vicinal.ingest.run import OnProgress, Outcome
from vicinal.ingest.syncing import errand_for, run_sync
from vicinal.kernels.threads import thread_count
from vicinal.readers import Options
from vicinal.store.folders import PathLike


class Cluster:
    """Workers for indexing, searching, a `Vectorizer` and `LSI`. Use it in a `with`, or `close` it.

    `workers` is how many to start on this machine (by default one for each core), the
    address of a Dask scheduler, or a Dask `Client`. `memory_limit` is that of each worker that is
    started, such as "2GB". After `patience` seconds with no sign of life, a job is an error.
    """

    def __init__(
        self,
        workers: int | str | Client | None = None,
        *,
        memory_limit: int | str | None = None,
        patience: float = 60,
    ) -> None:
        patience = number("patience", patience, 1, 1e6)
        if memory_limit is not None and isinstance(workers, str | Client):
            raise InputError("memory_limit is for workers that are started here")
        with ExitStack() as closing:
            if isinstance(workers, str):
                client = join(workers, patience, closing)
            elif isinstance(workers, Client):
                if (client := workers).asynchronous:
                    raise InputError("the client must not be an asynchronous one")
            else:
                count = thread_count(None) if workers is None else positive("workers", workers)
                client = start(count, memory_limit, patience, closing)
            self._link, self._closing = Link(client, patience), closing.pop_all()

    @property
    def client(self) -> Client:
        """Dask's own."""
        return self._link.client

    def read(
        self,
        sources: Iterable[PathLike] | PathLike,
        options: Options | None = None,
        *,
        field: str = "text",
        time_limit: float | None = None,
    ) -> Partitions[list[str]]:
        """The texts of the documents in some files and folders, for a `Vectorizer`; or their ids.

        Workers read them each time that they are needed. What cannot be read is then an error.
        """
        return read_field(self._link, sources, options or Options(), field, time_limit)

    def partitions(self, collection: Any) -> Partitions[Any]:
        """From a Dask bag of texts, a Dask array, or a list of delayed matrices or lists."""
        is_list = isinstance(collection, list | tuple)
        if not is_list and not hasattr(collection, "to_delayed"):
            raise InputError(
                f"a Dask bag or array, or a list, is needed; not {describe(collection)}"
            )
        return from_dask(self._link, collection)

    def sync(
        self,
        collection: Collection,
        sources: Iterable[PathLike] | PathLike,
        options: Options | None = None,
        *,
        time_limit: float | None = None,
        wait: bool = True,
        on_progress: OnProgress = lambda done, total: None,
    ) -> Outcome:
        """`vicinal.ingest.sync` on the workers, and in one commit: a failure changes nothing."""
        if collection.path is None:
            raise InputError("a cluster needs a collection in a folder that its workers can reach")
        with collection.writer() as writer, writer.commit() as commit:
            commit.spread = partial(Partitions.of, self._link)
            errand = errand_for(collection, sources, options, time_limit, on_progress)
            outcome = run_sync(partial(ClusterRun, self._link, commit), errand)
        if wait:
            collection.catch_up()
        return outcome

    def open(self, path: PathLike) -> Collection:
        """A collection whose segments the workers search. It gives the usual results."""
        return ShardedCollection(self._link, open_folder(path))

    def close(self) -> None:
        """Stop the workers that were started here. A client that was given stays open."""
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
