"""What is made only when it is asked for: public names, and the items of a stream."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any, Generic, TypeVar

from vicinal.installation import require_extra

Item = TypeVar("Item")


def lazy_names(
    package: str, modules: Mapping[str, str], extra: str | None = None
) -> Callable[[str], Any]:
    """A package's `__getattr__`, given the module within it that holds each name."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if extra:
            require_extra(extra, f"{package}.{name}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return find


class Repeatable(Generic[Item]):
    """A stream that starts afresh each time that it is iterated."""

    def __init__(self, start: Callable[[], Iterator[Item]]) -> None:
        self._start = start

    def __iter__(self) -> Iterator[Item]:
        return self._start()
