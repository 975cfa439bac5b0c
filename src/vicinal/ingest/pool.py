"""Reading files in worker processes, and giving their parcels in the order of the files."""

import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, Queue
from threading import Lock

from vicinal.ingest.parcels import Job, Parcel
from vicinal.ingest.worker import receive, send

_START = "import sys; from vicinal.ingest.worker import serve; serve(float(sys.argv[1]))"
_TASK_SIZE = 1 << 18  # bytes of files. Small ones travel together, to spare the workers' waiting.
_TASK_FILES = 32
_AHEAD_SIZE = 64 << 20  # bytes of files that may be read before their turn


class Pool:
    """A thread drives each process. Libraries of pools cannot stream a result, or stop one task."""

    def __init__(self, workers: int, seconds: float) -> None:
        self._workers, self._seconds = workers, seconds
        self._threads, self._lock, self._is_open = ThreadPoolExecutor(workers), Lock(), True
        self._started = list[subprocess.Popen[bytes]]()
        self._idle = deque[subprocess.Popen[bytes]]()
        self._running = deque[tuple[Queue[Parcel | BaseException], int, int]]()

    def read(self, jobs: Sequence[Job], sizes: Sequence[int]) -> Iterator[Parcel]:
        """Once for each pool."""
        tasks, ahead = deque(_tasks(jobs, sizes)), 0
        while tasks or self._running:
            while tasks and (len(self._running) < self._workers or ahead < _AHEAD_SIZE):
                (task, size), parcels = tasks.popleft(), Queue[Parcel | BaseException](_TASK_FILES)
                self._threads.submit(self._drive, task, parcels)
                self._running.append((parcels, len(task), size))
                ahead += size
            parcels, files, size = self._running[0]
            while files:
                if isinstance(parcel := parcels.get(), BaseException):
                    raise parcel
                files -= parcel.checksum is not None
                yield parcel
            ahead -= self._running.popleft()[-1]

    def close(self) -> None:
        with self._lock:
            self._is_open = False
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._started:
            process.kill()
        for parcels, _, _ in self._running:
            with suppress(Empty):
                while parcels.get_nowait():  # so that no thread waits for room
                    pass
        self._threads.shutdown()
        for process in self._started:
            _dispose(process)

    def _drive(self, jobs: deque[Job], parcels: Queue[Parcel | BaseException]) -> None:
        try:
            while jobs and (process := self._take_process()):
                assert process.stdin and process.stdout  # noqa: PT018
                with suppress(BrokenPipeError):
                    send(list(jobs), process.stdin)
                began = time.monotonic()
                while jobs and self._is_open and (message := receive(process.stdout)):
                    if (parcel := Parcel(*message)).checksum is not None:
                        jobs.popleft()
                    parcels.put(parcel)
                if not jobs:
                    self._idle.append(process)
                elif self._is_open:
                    is_late = _dispose(process) == 1 and time.monotonic() - began >= self._seconds
                    late = f"reading it takes more than {self._seconds:g} s; see --time-limit"
                    parcels.put(Parcel.failure(late if is_late else "it crashed its reader"))
                    jobs.popleft()
        except BaseException as error:
            parcels.put(error)

    def _take_process(self) -> subprocess.Popen[bytes] | None:
        with self._lock:
            if not self._is_open:
                return None
            if self._idle:
                return self._idle.pop()
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(self._seconds)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is for this process to handle
            )
            self._started.append(process)
            return process


def _tasks(jobs: Sequence[Job], sizes: Sequence[int]) -> Iterator[tuple[deque[Job], int]]:
    task, total = deque[Job](), 0
    for job, size in zip(jobs, sizes, strict=True):
        task.append(job)
        if (total := total + max(size, _TASK_SIZE // _TASK_FILES)) >= _TASK_SIZE:
            yield task, total
            task, total = deque(), 0
    if task:
        yield task, total


def _dispose(process: subprocess.Popen[bytes]) -> int:
    with suppress(BrokenPipeError), process:  # which closes its pipes, and waits
        pass
    return process.wait()
