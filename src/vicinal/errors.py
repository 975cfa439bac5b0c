"""The exceptions that vicinal raises. Each message is one line that names the cause."""

import math
import reprlib
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any


class VicinalError(Exception):
    """The base of every error that vicinal raises on purpose."""


class InputError(VicinalError, ValueError):
    """An argument, a document, a query or a source file cannot be used as it is."""


class DocumentError(InputError):
    """One of the documents given to `add` is unusable."""

    def __init__(self, number: int, reason: str) -> None:
        super().__init__(number, reason)
        self.number = number
        self.reason = reason

    def __str__(self) -> str:
        return f"document {self.number}: {self.reason}"


class SourceError(InputError):
    """A file that was to be read is missing or malformed."""

    def __init__(self, path: object, line: int | None, reason: str) -> None:
        super().__init__(path, line, reason)

    def __str__(self) -> str:
        path, line, reason = self.args
        return f"{path}, line {line}: {reason}" if line else f"{path}: {reason}"


class DuplicateIdError(InputError):
    """Two documents that were promised to be distinct have one id."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.id = id

    def __str__(self) -> str:
        return f"two documents have the id {self.id!r}"


class MismatchError(InputError):
    """A saved object is sound, but needs something other than it was given to be loaded."""


class ModelError(InputError):
    """A neural model cannot be found, or cannot be run as its makers meant."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)

    def __str__(self) -> str:
        return "model {}: {}".format(*self.args)


class StoreError(VicinalError):
    """A collection is missing, locked, or cannot be read or written."""


class DamagedError(StoreError):
    """A stored file does not hold what was written to it."""

    def __init__(self, file: str, reason: str) -> None:
        super().__init__(file, reason)

    def __str__(self) -> str:
        return "{} is damaged: {}".format(*self.args)


class ClusterError(VicinalError):
    """A cluster cannot be reached, or cannot finish a job. Nothing of that job is published."""


def describe(value: object) -> str:
    """A value and its type, short enough for an error message."""
    return "None" if value is None else f"{type(value).__name__} {reprlib.repr(value)}"


def first_line(error: BaseException) -> str:
    """What another library has to say, short enough for an error message."""
    return str(error).strip().partition("\n")[0][:200]


def positive(name: str, value: object, least: int = 1) -> int:
    """`value` as an int, provided that it is a whole number of `least` or more."""
    if type(value) is int and value >= least:
        return value
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(
            f"{name} must be a whole number of at least {least}, not {describe(value)}"
        )
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float, provided that it is a finite number from `low` to `high`."""
    if isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high:
        return float(value)
    wanted = f"a number from {low:g} to {high:g}" if high < math.inf else "a finite number"
    least = f" of at least {low:g}" if -math.inf < low and high == math.inf else ""
    raise InputError(f"{name} must be {wanted}{least}, not {describe(value)}")


def one_of(name: str, value: object, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}; not {describe(value)}")
    return value


def iterable(name: str, values: Any) -> Iterable[Any]:
    """`values`, provided that iterating gives its items: not a table's columns, nor letters."""
    is_table = hasattr(values, "columns")
    if is_table or isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list or another iterable, not {describe(values)}")
    return values


def strings(name: str, values: Any) -> list[str]:
    listed = list(iterable(name, values))
    for place, value in enumerate(listed):
        if not isinstance(value, str):
            raise InputError(f"{name}[{place}] must be a string, not {describe(value)}")
    return listed


def string_pairs(name: str, values: Any) -> tuple[list[str], list[str]]:
    """The first of each pair, and the second."""
    pairs = [strings(f"{name}[{i}]", pair) for i, pair in enumerate(iterable(name, values))]
    for place, pair in enumerate(pairs):
        if len(pair) != 2:
            raise InputError(f"{name}[{place}] must be two strings, not {len(pair)}")
    return [first for first, _ in pairs], [second for _, second in pairs]
