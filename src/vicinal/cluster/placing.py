"""Keeping a snapshot's shards on workers, and asking them all."""

import asyncio
from collections.abc import Callable
from copy import copy
from itertools import groupby
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from distributed import Actor, Future

from vicinal.cluster.link import Link, WorkerLostError, retrying, seal, unseal
from vicinal.cluster.shard import Shard, Terms
from vicinal.collection.snapshot import Snapshot
from vicinal.kernels.strings import bounds_of


class _Placement(NamedTuple):
    addresses: list[str]
    actors: list[Actor]
    futures: list[Future]  # which keep the actors alive


class Shards:
    """Safe for many threads. An answer comes from every shard, or is an error."""

    def __init__(self, link: Link, snapshot: Snapshot, totals: tuple[int, int]) -> None:
        self._link, self._snapshot, self._totals = link, snapshot, totals
        self._lock, self._placement = Lock(), _Placement([], [], [])
        self.ask(Shard.frequencies, {}, [])  # before a later commit can remove their files

    def ask(self, work: Callable[..., Any], terms: Terms, *arguments: Any) -> list[Any]:
        """A method of `Shard`, on each. If a worker is lost, those that remain share its part."""
        request = seal((work, terms, arguments))
        placement = None

        def attempt() -> list[bytes]:
            nonlocal placement
            placement = self._placed(placement)
            return self._answers(placement, request)

        return list(map(unseal, retrying(attempt)))

    def _answers(self, placement: _Placement, request: bytes) -> list[bytes]:
        async def answer(actor: Actor) -> bytes:
            try:
                method = actor.answer
            except RuntimeError:
                raise WorkerLostError from None
            try:
                return bytes(await method(request))
            except OSError:
                raise WorkerLostError from None

        async def answers() -> list[bytes]:
            return await asyncio.gather(*map(answer, placement.actors))

        return self._link.wait(answers, placement.addresses)

    def _placed(self, failed: _Placement | None) -> _Placement:
        with self._lock:
            if self._placement is failed:
                self._placement = _Placement([], [], [])
            if self._snapshot.parts and not self._placement.actors:
                self._placement = self._place()
            return self._placement

    def _place(self) -> _Placement:
        link, snapshot, workers = self._link, self._snapshot, sorted(self._link.workers())
        firsts = bounds_of([len(part.segment.index.lengths) for part in snapshot.parts]).astype(int)
        homes = (firsts[:-1] + np.diff(firsts) // 2) * len(workers) // firsts[-1]
        addresses, futures = [], []
        for home, run in groupby(range(len(homes)), homes.item):
            first, *_ = numbers = list(run)
            parts, bases = snapshot.parts[first : numbers[-1] + 1], (snapshot.bases, firsts)
            settings = snapshot.analyzer, snapshot.semantics, self._totals
            sealed = seal((parts, *settings, [each.item(first) for each in bases]))
            addresses.append(workers[home])
            futures.append(link.submit(Shard, sealed, actor=True, workers=[workers[home]]))
        actors = link.wait(lambda: link.client.gather(futures), addresses)
        with link.client.as_current():  # an actor takes the client that is current when it is made
            return _Placement(addresses, list(map(copy, actors)), futures)
