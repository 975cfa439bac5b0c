"""A sync on this machine, which commits now and then so that one cut short loses little."""

import time
from collections.abc import Iterator
from contextlib import closing
from itertools import chain

from vicinal.collection.commit import Writer
from vicinal.collection.documents import Record
from vicinal.ingest.admitting import Docket
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.pool import Pool
from vicinal.ingest.run import Errand, Run

BATCH_SECONDS = 5.0  # at the least

_PATIENCE = 8  # a batch lasts this many times as long as the last one took to commit


class BatchedRun(Run):
    def __init__(self, writer: Writer, errand: Errand) -> None:
        super().__init__(writer.snapshot, errand)
        self._writer = writer

    def carry_out(self) -> None:
        if self._is_untidy():
            with self._writer.commit() as commit:
                self._tidy(commit)
            self._holdings = Holdings(self._writer.snapshot.parts)
        if self._changes.unread or self._errand.found.has_stdin:
            with closing(Pool(self._writer.threads, self._errand.time_limit)) as pool:
                self._commit_in_batches(pool)

    def _commit_in_batches(self, pool: Pool) -> None:
        gate, jobs = self._gate(), self._jobs()
        batches = self._admitted(map(Docket.of, pool.read(jobs, self._sizes)), jobs, gate)
        seconds, is_done = BATCH_SECONDS, False

        def batch(until: float) -> Iterator[Iterator[Record]]:
            nonlocal is_done
            for docket, is_wanted in batches:
                yield docket.records(is_wanted)
                if time.monotonic() > until:
                    return
            is_done = True

        while not is_done:
            with self._writer.commit() as commit:
                commit.add(chain.from_iterable(batch(time.monotonic() + seconds)), unique=False)
                began = time.monotonic()
                self._settle(commit, gate)
            seconds = max(BATCH_SECONDS, _PATIENCE * (time.monotonic() - began))
