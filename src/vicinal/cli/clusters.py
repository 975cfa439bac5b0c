"""From `--workers` and `--scheduler` to a cluster."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vicinal.collection import Collection
from vicinal.errors import InputError

if TYPE_CHECKING:
    from vicinal.cluster import Cluster


@contextmanager
def cluster_for(workers: int | None, scheduler: str | None) -> "Iterator[Cluster | None]":
    if workers and scheduler:
        raise InputError("give --workers or --scheduler, not both")
    if not workers and not scheduler:
        yield None
        return
    from vicinal.cluster import Cluster

    # So that the workers' files are removed, as they are after Ctrl-C.
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with Cluster(workers or scheduler) as cluster:
            yield cluster
    finally:
        signal.signal(signal.SIGTERM, usual)


@contextmanager
def sharded(
    collection: Collection, workers: int | None, scheduler: str | None
) -> Iterator[Collection]:
    """The collection as a cluster searches it, if one is asked for."""
    if (workers or scheduler) and not collection.path:
        raise InputError("a cluster searches a collection, not plain files; see vicinal index")
    with cluster_for(workers, scheduler) as cluster:
        yield cluster.open(collection.path) if cluster and collection.path else collection
