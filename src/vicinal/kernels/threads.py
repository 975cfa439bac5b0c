"""Running kernels side by side. They release the GIL, so plain threads will do."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from vicinal.errors import positive

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """The number that a user asked for, or else one for each core."""
    if threads is not None:
        return positive("threads", threads)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _AtOnce(Executor):
    def submit(self, work: Callable[..., Result], /, *given: Any, **named: Any) -> Future[Result]:
        done = Future[Result]()
        done.set_result(work(*given, **named))
        return done


def executor(threads: int) -> Executor:
    """A pool of threads. With none, work is done as it is submitted."""
    return ThreadPoolExecutor(threads) if threads else _AtOnce()


def row_slices(count: int, size: int = 4096) -> list[slice]:
    """`count` rows in pieces, each a task or a cacheful."""
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """`work` of each item, in order. The calling thread works too."""
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    pending, results = deque(enumerate(items)), dict[int, Result]()

    def drain() -> None:
        try:
            while task := _take(pending):
                results[task[0]] = work(task[1])
        finally:
            pending.clear()  # after an error or Ctrl-C, the others stop as well

    helpers = min(threads, len(items)) - 1
    with ThreadPoolExecutor(helpers) as pool:
        running = [pool.submit(drain) for _ in range(helpers)]
        drain()
        for helper in running:
            helper.result()
    return [results[number] for number in range(len(items))]


def _take(pending: deque[Item]) -> Item | None:
    try:
        return pending.popleft()
    except IndexError:
        return None
