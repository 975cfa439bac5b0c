"""Filters: what they are, and their form as a dict."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

import numpy as np

from vicinal.collection.columns import Columns, Range, key_of
from vicinal.errors import InputError, describe
from vicinal.kernels.types import Mask

DEEPEST = 50
OPERATORS = ("=", "!=", "<", "<=", ">", ">=", "in", "not in", "prefix", "exists")

_AFTER_ALL_TEXT = chr(0x10FFFF) * 2
_SETS = (list, tuple, set, frozenset, range, np.ndarray)


@dataclass(frozen=True)
class Within:
    field: str
    ranges: tuple[Range, ...]


@dataclass(frozen=True)
class Exists:
    field: str


@dataclass(frozen=True)
class Not:
    part: "Condition"


@dataclass(frozen=True)
class All:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]


Condition = Within | Exists | Not | All | AnyOf


def select(condition: Condition, columns: Columns, size: int) -> Mask:
    """Which of a segment's `size` documents meet the condition."""
    match condition:
        case Within(field, ranges):
            return columns[field].within(ranges)
        case Exists(field):
            return columns[field].present()
        case Not(part):
            return ~select(part, columns, size)
        case All(parts) | AnyOf(parts):
            combine = np.logical_and if isinstance(condition, All) else np.logical_or
            mask = np.full(size, combine.identity, np.bool_)
            for part in parts:
                combine(mask, select(part, columns, size), out=mask)
            return mask


def from_dict(where: object, depth: int = 0) -> Condition:
    if not isinstance(where, Mapping):
        raise InputError(f"a filter must be a dict or a string, not {describe(where)}")
    if depth > DEEPEST:
        raise InputError(f"the filter is nested more than {DEEPEST} deep")
    parts: list[Condition] = []
    for key, value in where.items():
        if not isinstance(key, str):
            raise InputError(f"a field's name must be a string, not {describe(key)}")
        if key == "not":
            parts.append(Not(from_dict(value, depth + 1)))
        elif key in ("and", "or"):
            if not isinstance(value, list | tuple):
                raise InputError(f'"{key}" takes a list of filters, not {describe(value)}')
            inner = tuple(from_dict(item, depth + 1) for item in value)
            parts.append(All(inner) if key == "and" else AnyOf(inner))
        elif key.startswith("$"):
            raise InputError(f'{key} is no operator; filters combine with "and", "or" and "not"')
        elif isinstance(value, Mapping):
            parts += [compare(key, operator, operand) for operator, operand in value.items()]
        else:
            parts.append(compare(key, "in" if isinstance(value, _SETS) else "=", value))
    return All(tuple(parts))


def compare(field: str, operator: str, operand: Any) -> Condition:
    match operator:
        case "!=" | "not in":
            return Not(compare(field, "=" if operator == "!=" else "in", operand))
        case "=" | "==":
            return compare(field, "in", [operand])
        case "in" if isinstance(operand, _SETS):
            given = Within(field, tuple(_equal_range(field, v) for v in operand if v is not None))
            return AnyOf((given, Not(Exists(field)))) if any(v is None for v in operand) else given
        case "<" | "<=" | ">" | ">=":
            return Within(field, (_beyond(_equal_range(field, operand), operator),))
        case "prefix" if isinstance(operand, str):
            return Within(field, (Range("text", operand, operand + _AFTER_ALL_TEXT),))
        case "exists" if isinstance(operand, bool):
            return Exists(field) if operand else Not(Exists(field))
        case "in" | "prefix" | "exists":
            wanted = {"in": "a list", "prefix": "a string", "exists": "true or false"}[operator]
            raise InputError(f'"{operator}" on {field} takes {wanted}, not {describe(operand)}')
    raise InputError(f"{operator!r} on {field} is no operator. There are: {', '.join(OPERATORS)}")


def _equal_range(field: str, operand: object) -> Range:
    if isinstance(operand, np.generic):
        is_finer = operand.dtype.kind == "M" and isinstance(operand.item(), int)  # nanoseconds
        operand = (operand.astype("datetime64[us]") if is_finer else operand).item()
    key = key_of(str(operand) if field == "id" and type(operand) is int else operand)
    if key is None:
        raise InputError(f"{field} cannot be compared with {describe(operand)}")
    if isinstance(operand, date) and not isinstance(operand, datetime):
        return Range(key.kind, key.value, datetime.combine(operand, time.max, UTC))  # the whole day
    return Range(key.kind, key.value, key.value)


def _beyond(equal: Range, operator: str) -> Range:
    if operator.startswith("<"):
        is_inclusive = operator == "<="
        return Range(
            equal.kind, None, equal.high if is_inclusive else equal.low, True, is_inclusive
        )
    is_inclusive = operator == ">="
    return Range(equal.kind, equal.low if is_inclusive else equal.high, None, is_inclusive, True)
