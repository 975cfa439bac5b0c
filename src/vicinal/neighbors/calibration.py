"""Finding the effort that a recall takes."""

from collections.abc import Callable

from vicinal.neighbors.contract import Neighbors

_GROWTH = 1.15
_DOUBT = 2  # standard errors


def least_effort(search: Callable[[int], Neighbors], recall: float, enough: int) -> int:
    """By bisection on a scale of ratios. With `enough` effort, a search is exact."""
    if enough == 1 or recall == 1 or not (farthest := search(enough).distances[:, -1:]).size:
        return enough

    def suffices(effort: int) -> bool:
        shares = (search(effort).distances <= farthest).mean(axis=1)
        return bool(shares.mean() - _DOUBT * shares.std() / len(shares) ** 0.5 >= recall)

    low, high = 0, 8
    while high < enough and not suffices(high):
        low, high = high, 2 * high
    high = min(high, enough)
    while high > max(low * _GROWTH, low + 1):
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high
