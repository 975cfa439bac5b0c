"""Talking to a Dask cluster without ever waiting for good."""

import asyncio
import pickle
import time
import warnings
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import cloudpickle
from distributed import Client, Future, KilledWorker

from vicinal.errors import ClusterError

Result = TypeVar("Result")

_BEAT = 0.5  # seconds between looks at the workers
_MOST_COPIED = 32 << 20  # bytes
_RETRIES = 3


class WorkerLostError(ClusterError):
    def __str__(self) -> str:
        return "the job was cancelled, or has lost workers again and again"


class UnseenError(ClusterError):
    """A file is not there for every process."""

    def __str__(self) -> str:
        return f"{self.args[0]} is not there for every worker; all need it at that path"


def retrying(work: Callable[[], Result]) -> Result:
    """For work that Dask cannot do again by itself."""
    for _ in range(_RETRIES):
        with suppress(WorkerLostError):
            return work()
    return work()


def seal(value: object) -> bytes:
    """Dask gets only bytes, so it neither searches them nor opens the files that they name."""
    return bytes(cloudpickle.dumps(value))


def unseal(sealed: bytes) -> Any:
    """Only for what the cluster's own processes send, as Dask does. No stored file comes here."""
    try:
        return pickle.loads(sealed)
    except FileNotFoundError as error:
        raise UnseenError(error.filename) from None


class Link:
    """Dask makes up for a worker that dies, but would wait for one that only falls silent."""

    def __init__(self, client: Client, patience: float) -> None:
        self.client, self._patience = client, patience

    def workers(self) -> dict[str, int]:
        """The threads of each, by its address. It waits until there is one."""
        pulse = _Pulse(self._patience)
        while not (running := pulse.take(self._census())):
            time.sleep(_BEAT)
        return running

    def threads(self) -> int:
        return sum(self.workers().values())

    def submit(self, work: Callable[..., Any], *arguments: bytes | Future, **how: Any) -> Future:
        self._check_client()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(work, *arguments, pure=False, **how)

    def share(self, value: object, tasks: int, can_retry: bool = False) -> bytes | Future:
        """An argument for some tasks. The quickest way to send much may be lost with a worker."""
        sealed = seal(value)
        # A busy worker is slow to pass it on, so each task gets a copy unless that is too much.
        if len(sealed) * tasks <= _MOST_COPIED:
            return sealed
        if not can_retry:
            return self.submit(bytes, sealed)
        first = [min(self.workers())]
        try:
            return self.wait(lambda: self.client.scatter(sealed, first, hash=False), first)
        except (OSError, ValueError):  # the latter if the worker that had it has gone
            raise WorkerLostError from None

    def result(self, future: Future) -> Any:
        return unseal(self.wait(lambda: future))

    def wait(self, start: Callable[[], Awaitable[Result]], needed: Collection[str] = ()) -> Result:
        """What `start` gives when it is awaited in the client's loop."""

        async def run() -> Result:
            return await start()

        self._check_client()
        pending = asyncio.run_coroutine_threadsafe(run(), self.client.loop.asyncio_loop)
        pulse = _Pulse(self._patience)
        try:
            while not wait([pending], _BEAT).done:
                pulse.take(census := self._census())
                if not census.keys() >= set(needed):
                    raise WorkerLostError
                if pending.cancelled():  # which `wait` does not count as done
                    break
            return pending.result()
        except KilledWorker:
            raise ClusterError(
                "one task has ended every worker that tried it; they may need more memory"
            ) from None
        except (CancelledError, asyncio.CancelledError):
            self._check_client()
            raise WorkerLostError from None
        finally:
            pending.cancel()

    def _census(self) -> dict[str, Any]:
        self._check_client()
        try:
            ask = partial(self.client.scheduler.identity, n_workers=-1)
            return dict(self.client.sync(ask, callback_timeout=self._patience / 2)["workers"])
        except (OSError, RuntimeError, AttributeError, asyncio.CancelledError) as error:
            raise self._no_scheduler() from error

    def _check_client(self) -> None:
        if self.client.status != "running":
            raise self._no_scheduler()

    def _no_scheduler(self) -> ClusterError:
        return ClusterError("the cluster is closed, or its scheduler does not answer")


class _Pulse:
    """Goes by this machine's clock, as the cluster's may differ."""

    def __init__(self, patience: float) -> None:
        self._patience, self._last_running = patience, time.monotonic()
        self._beats = dict[str, tuple[float, float]]()  # the last one's own time, and ours

    def take(self, census: dict[str, Any]) -> dict[str, int]:
        """Returns the threads of each worker that takes tasks."""
        now, waited = time.monotonic(), f"for {self._patience:g} s"
        for address, worker in census.items():
            if self._beats.get(address, (None,))[0] != worker["last_seen"]:
                self._beats[address] = worker["last_seen"], now
            if now - self._beats[address][1] > self._patience:
                raise ClusterError(f"the worker at {address} has been silent {waited}; end it")
        running = {a: each["nthreads"] for a, each in census.items() if each["status"] == "running"}
        if running:
            self._last_running = now
        elif now - self._last_running > self._patience:
            cause = "has been short of memory" if census else "has had no workers"
            raise ClusterError(f"the cluster {cause} {waited}")
        return running
