"""The process that reads files, so that no file can hang or crash the one that indexes them.

It takes lists of jobs on its standard input, and writes their parcels to its standard output.
"""

import faulthandler
import os
import sys
import time
from contextlib import suppress
from typing import IO, Any

import msgpack

from vicinal.ingest.parcels import Job, Parcel, parcels_of
from vicinal.readers import Options

MOST_MEMORY = 4 << 30  # bytes


def send(message: object, pipe: IO[bytes]) -> None:
    data = msgpack.packb(message, unicode_errors="surrogatepass")
    pipe.writelines([len(data).to_bytes(8), data])
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """`None` once the other end has gone."""
    size = int.from_bytes(pipe.read(8))
    data = pipe.read(size)
    return msgpack.unpackb(data, unicode_errors="surrogatepass") if 0 < size == len(data) else None


class _Watchdog:
    """Ends the process after some seconds without progress, even inside a library's C code."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._fed = seconds, 0.0

    def feed(self) -> None:
        if (now := time.monotonic()) - self._fed > self._seconds / 10:  # it takes a new thread
            self._fed = now
            faulthandler.dump_traceback_later(self._seconds * 1.1, exit=True)

    def rest(self) -> None:
        self._fed = 0
        faulthandler.cancel_dump_traceback_later()


def serve(seconds: float) -> None:
    with suppress(ImportError, ValueError, OSError):  # not every system has the limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    out, watchdog = os.fdopen(os.dup(1), "wb"), _Watchdog(seconds)
    os.dup2(2, 1)  # whatever a library prints must not pass for a parcel
    while jobs := receive(sys.stdin.buffer):
        for *job, options in jobs:
            watchdog.feed()
            try:
                for parcel in parcels_of(Job._make([*job, Options(*options)]), watchdog.feed):
                    watchdog.rest()  # waiting for the indexer is no fault of the file's
                    send(parcel, out)
                    if parcel.checksum is None:
                        watchdog.feed()
            except MemoryError:
                send(Parcel.failure(f"reading it takes more than {MOST_MEMORY >> 30} GB"), out)
            except Exception as error:  # parsers raise all kinds on a damaged file
                send(Parcel.failure(f"reading it failed: {error!r:.200}"), out)
            watchdog.rest()
