"""Work on many items, written once for this process and for a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Generic, TypeVar

from vicinal.lazy import Repeatable

Item = TypeVar("Item")
Other = TypeVar("Other")


class Spread(Generic[Item]):
    """These items are here. `vicinal.cluster` has a subclass whose items are on its workers.

    A function that is given to it must be fit to send, and must not change its arguments.
    """

    #: How many threads a step should use, if that is not for the caller to say.
    threads: int | None = None

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = items

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def map(self, work: Callable[[Item], Other]) -> "Spread[Other]":
        """The work is done whenever the result is gone through."""
        return self.flat_map(partial(_alone, work))

    def flat_map(self, work: Callable[[Item], Iterable[Other]]) -> "Spread[Other]":
        """Like `map`, but each item gives any number."""
        return Spread(Repeatable(lambda: chain.from_iterable(map(work, self))))

    def held(self) -> "Spread[Item]":
        """The same items, made once and kept."""
        return Spread(list(self))

    def fold(
        self, step: Callable[[Iterable[Item]], Other], combine: Callable[[Other, Other], Other]
    ) -> Other:
        """What `step` makes of all the items; or of runs of them, combined in their order."""
        return step(self)


def _alone(work: Callable[[Item], Other], item: Item) -> list[Other]:
    return [work(item)]
