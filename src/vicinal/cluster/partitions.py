"""`Partitions`: items that are on a cluster's workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, TypeAlias

from distributed import Future

from vicinal.cluster.link import Link, retrying, seal, unseal
from vicinal.errors import InputError
from vicinal.spread import Item, Other, Spread

Source: TypeAlias = bytes | Future  # a sealed list of items
Steps = tuple[Callable[[Any], Iterable[Any]], ...]

_AHEAD = 4  # results for each thread, that may be made before their turn
_GROUP = 4  # sources that one task folds, at most. More would mean more to do again after a loss.


class Partitions(Spread[Item]):
    """Work is only noted until it is needed. Then a task does it all to one item at a time.

    Iterating brings the items here, in order.
    """

    threads = 1  # Dask runs as many tasks as a worker has threads

    def __init__(self, link: Link, sources: Sequence[Source], steps: Steps = ()) -> None:
        self._link, self._sources, self._steps = link, sources, steps

    @classmethod
    def of(cls, link: Link, items: Iterable[Item]) -> "Partitions[Item]":
        return cls(link, [seal([item]) for item in items])

    def __iter__(self) -> Iterator[Item]:
        if not self._sources:
            return
        link, running = self._link, deque[Future]()
        steps, ahead = link.share(self._steps, len(self._sources)), _AHEAD * link.threads()
        try:
            for source in self._sources:
                running.append(link.submit(_listed, steps, source))
                if len(running) == ahead:
                    yield from link.result(running.popleft())
            while running:
                yield from link.result(running.popleft())
        finally:
            running.clear()  # which tells Dask to drop them, even if an error keeps this frame

    def flat_map(self, work: Callable[[Item], Iterable[Other]]) -> "Partitions[Other]":
        return Partitions(self._link, self._sources, (*self._steps, work))

    def held(self) -> "Partitions[Item]":
        """Workers keep them in memory or on their disks, and make them again if they are lost."""
        steps = self._link.share(self._steps, len(self._sources))
        return Partitions(self._link, [self._link.submit(_listed, steps, s) for s in self._sources])

    def fold(
        self, step: Callable[[Iterable[Item]], Other], combine: Callable[[Other, Other], Other]
    ) -> Other:
        found: list[Other] = retrying(lambda: self._tree(step, seal(combine)))
        return found[0] if found else step(())

    def _tree(self, step: object, combining: bytes) -> list[Any]:
        link, groups = self._link, self._groups()
        recipe = link.share((self._steps, step), len(groups), can_retry=True)
        level = [link.submit(_folded, recipe, *group) for group in groups]
        while len(level) > 1:
            level = [
                link.submit(_combined, combining, *level[i : i + 2])
                for i in range(0, len(level), 2)
            ]
        return list(link.result(level.pop())) if level else []

    def _groups(self) -> list[Sequence[Source]]:
        """Runs of sources, as many for each thread."""
        size, threads = len(self._sources), self._link.threads()
        count = min(-(-size // (_GROUP * threads)) * threads, size)
        bounds = (size * i // count for i in range(count + 1)) if count else ()
        return [self._sources[start:stop] for start, stop in pairwise(bounds)]


def from_dask(link: Link, collection: Any) -> Partitions[Any]:
    """A partition for each of a bag's, for each block of an array's rows, or for each delayed."""
    import dask

    link.workers()  # which fails clearly, if there is no cluster any more
    is_array = hasattr(collection, "rechunk")
    if (is_array and collection.ndim != 2) or (
        hasattr(collection, "columns") and collection.ndim == 2
    ):
        raise InputError('give an array of two dimensions, or one column of a frame: frame["text"]')
    if is_array:
        collection = collection.rechunk({1: -1}).to_delayed().ravel()
    elif hasattr(collection, "map_partitions"):
        collection = collection.map_partitions(list).to_delayed()
    return Partitions(link, link.client.compute(list(map(dask.delayed(_sealed), collection))))


def _sealed(item: object) -> bytes:
    return seal([item])


def _items(steps: Steps, sources: Iterable[bytes]) -> Iterator[Any]:
    items = chain.from_iterable(map(unseal, sources))
    for work in steps:
        items = chain.from_iterable(map(work, items))
    return items


def _listed(steps: bytes, source: bytes) -> bytes:
    return seal(list(_items(unseal(steps), [source])))


def _folded(recipe: bytes, *sources: bytes) -> bytes:
    """A list of the result, or an empty one if there are no items."""
    steps, step = unseal(recipe)
    items = _items(steps, sources)
    return seal([step(chain([first], items)) for first in items])


def _combined(combine: bytes, *results: bytes) -> bytes:
    found = [each for result in results for each in unseal(result)]
    return seal([unseal(combine)(*found)] if len(found) == 2 else found)
