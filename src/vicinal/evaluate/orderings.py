"""How far two rankings agree."""

from collections.abc import Hashable, Iterable

from vicinal.errors import InputError


def spearman(one: Iterable[Hashable], other: Iterable[Hashable]) -> float:
    """Spearman's correlation of two orderings of the same items: 1 if equal, -1 if reversed.

    >>> spearman(["a", "b", "c"], ["a", "c", "b"])
    0.5
    """
    first, second = _places(one), _places(other)
    if unshared := first.keys() ^ second.keys():
        raise InputError(f"only one of the rankings has {min(unshared, key=repr)!r}")
    if (size := len(first)) < 2:
        raise InputError(f"a correlation needs two items or more, not {size}")
    squares = sum((place - second[item]) ** 2 for item, place in first.items())
    return 1 - 6 * squares / (size * (size**2 - 1))


def _places(ranking: Iterable[Hashable]) -> dict[Hashable, int]:
    places: dict[Hashable, int] = {}
    for place, item in enumerate(ranking):
        if places.setdefault(item, place) != place:
            raise InputError(f"a ranking has {item!r} twice")
    return places
