"""Starting a Dask cluster on this machine, or joining one."""

import logging
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory
from threading import Thread, current_thread, main_thread

import dask
from dask.utils import parse_bytes
from distributed import Client, LocalCluster

from vicinal.errors import ClusterError, InputError, describe, first_line

_CLOSING_SECONDS = 10
_LEAST_MEMORY = 200_000_000  # bytes
# It reaches every process of a terminal, and is for the driver alone to handle.
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-saturation": 1.0,  # a task is given out when a worker is free
    # Mapped files count as memory, and a worker that paused for them would never go on.
    "distributed.worker.memory.pause": False,
}


def start(
    workers: int, memory_limit: int | str | None, patience: float, closing: ExitStack
) -> Client:
    """One-thread workers on loopback, behind keys of their own, as other users can reach that."""
    memory_limit = _checked_limit(memory_limit)
    # A silent worker is replaced well before anyone's patience ends.
    settings = _SETTINGS | {"distributed.scheduler.worker-ttl": f"{patience / 4}s"}
    folder = closing.enter_context(
        TemporaryDirectory(prefix="vicinal-", ignore_cleanup_errors=True)
    )
    # Or Dask would give up for good on one that is slow to start again. It reads this only then.
    closing.enter_context(dask.config.set({"distributed.deploy.lost-worker-timeout": "365d"}))
    try:
        with dask.config.set(settings, temporary_directory=folder), _same_environment(), _deaf():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=memory_limit,
                host="127.0.0.1",
                security=True,
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                preload=[_IGNORE_CTRL_C],
                silence_logs=logging.CRITICAL,
            )
    except (RuntimeError, OSError) as error:
        raise ClusterError(
            "the workers did not start; a script must be a file, "
            'and start them under if __name__ == "__main__"'
        ) from error
    closing.callback(_close, cluster)
    return join(cluster, patience, closing)


def join(scheduler: str | LocalCluster, patience: float, closing: ExitStack) -> Client:
    """On a thread that may be left behind, as Dask waits for good for an answer to its greeting."""
    joined = Future[Client]()

    def connect() -> None:
        try:
            joined.set_result(
                Client(
                    scheduler, timeout=patience / 4, set_as_default=False, direct_to_workers=True
                )
            )
        except Exception as error:
            joined.set_exception(error)

    Thread(target=connect, daemon=True).start()
    try:
        client = joined.result(patience / 2)
    except Exception as error:
        cause = first_line(error.__cause__ or error).rpartition(">: ")[2] or "it does not answer"
        raise ClusterError(f"cannot reach a scheduler at {scheduler}: {cause}") from error
    closing.callback(_close, client)
    return client


def _checked_limit(limit: int | str | None) -> int | str:
    if limit is None:
        return "auto"
    with suppress(ValueError, AttributeError):
        if (size := int(parse_bytes(limit))) >= _LEAST_MEMORY:
            return size
    raise InputError(f'memory_limit must be a size of "200MB" or more, not {describe(limit)}')


def _close(part: Client | LocalCluster) -> None:
    with suppress(OSError):  # what does not answer cannot be asked to stop
        part.close(timeout=_CLOSING_SECONDS)


@contextmanager
def _deaf() -> Iterator[None]:
    """Workers inherit this, so Ctrl-C cannot reach them before they can ignore it themselves."""
    is_main = current_thread() is main_thread()
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN) if is_main else None
    try:
        yield
    finally:
        if usual is not None:
            signal.signal(signal.SIGINT, usual)


@contextmanager
def _same_environment() -> Iterator[None]:
    """Dask sets the variables that are meant for its workers in this process too."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
