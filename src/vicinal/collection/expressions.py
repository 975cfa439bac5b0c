"""Filters as text: `year >= 2020 and (tag in (news, blog) or not path prefix drafts/)`."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from vicinal.collection.conditions import (
    DEEPEST,
    All,
    AnyOf,
    Condition,
    Not,
    compare,
)
from vicinal.errors import InputError
from vicinal.text.dates import read_dates

_TOKEN = re.compile(
    r"""
      "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*'  # quoted text
    | [<>!=]= | [<>=(),]                     # operators
    | [^\s<>!=(),"'][^\s<>!=(),]*            # a bare word
    | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_ORDERINGS = ("<", "<=", ">", ">=")


def from_text(where: str) -> Condition:
    parser = _Parser(where)
    if not parser.tokens:
        return All(())
    condition = parser.either(0)
    if parser.tokens:
        parser.fail('"and", "or" or the end')
    return condition


class _Parser:
    """Recursive descent: `not` binds tightest, then `and`, then `or`."""

    def __init__(self, text: str) -> None:
        self.tokens = list(_TOKEN.finditer(text))[::-1]

    def either(self, depth: int) -> Condition:
        return AnyOf(
            self._joined("or", lambda: All(self._joined("and", lambda: self._unit(depth))))
        )

    def fail(self, expected: str) -> NoReturn:
        found = "it ends"
        if self.tokens:
            found = f"character {self.tokens[-1].start() + 1} starts {self.tokens[-1][0][:30]!r}"
        raise InputError(f"the filter needs {expected} where {found}")

    def _joined(self, word: str, read: Callable[[], Condition]) -> tuple[Condition, ...]:
        parts = [read()]
        while self._accept(word):
            parts.append(read())
        return tuple(parts)

    def _unit(self, depth: int) -> Condition:
        if depth > DEEPEST:
            raise InputError(f"the filter is nested more than {DEEPEST} deep")
        if self._accept("not"):
            return Not(self._unit(depth + 1))
        if self._accept("("):
            inner = self.either(depth + 1)
            self._expect(")")
            return inner
        return self._comparison(_unquoted(self._word("a field's name")))

    def _comparison(self, field: str) -> Condition:
        if self._accept("not"):
            self._expect("in")
            return Not(self._membership(field))
        operator = self._expect("=", "!=", *_ORDERINGS, "in", "prefix", "exists", "==")
        if operator == "in":
            return self._membership(field)
        if operator == "exists":
            return compare(field, operator, True)
        word = self._word("a value")
        if operator == "prefix":
            return compare(field, operator, _unquoted(word))
        if operator in _ORDERINGS:
            readings = _readings(word, is_ordered=True)
            return AnyOf(tuple(compare(field, operator, reading) for reading in readings))
        return compare(field, "not in" if operator == "!=" else "in", _readings(word))

    def _membership(self, field: str) -> Condition:
        self._expect("(")
        readings = _readings(self._word("a value"))
        while self._expect(",", ")") == ",":
            readings += _readings(self._word("a value"))
        return compare(field, "in", readings)

    def _word(self, expected: str) -> str:
        word = self.tokens[-1][0] if self.tokens else ""
        if word in ('"', "'"):
            self.fail("a quote that is closed")
        if not word or word[0] in "<>!=(),":
            self.fail(expected)
        return self.tokens.pop()[0]

    def _accept(self, word: str) -> bool:
        return bool(self.tokens and self.tokens[-1][0].lower() == word and self.tokens.pop())

    def _expect(self, *words: str) -> str:
        if (found := next(filter(self._accept, words), None)) is None:
            self.fail(" or ".join(f'"{word}"' for word in words))
        return found


def _unquoted(word: str) -> str:
    return re.sub(r"""\\(["'\\])""", r"\1", word[1:-1]) if word[0] in "\"'" else word


def _readings(word: str, is_ordered: bool = False) -> list[object]:
    """What a word may stand for. Unquoted, `007` finds both the number 7 and the text "007"."""
    as_text: list[object] = [] if is_ordered else [word]  # as text, "999" comes after "2020"
    if (lowered := word.lower()) in ("true", "false", "null"):
        return [{"true": True, "false": False, "null": None}[lowered], *as_text]
    with suppress(ValueError):
        if _NUMBER.fullmatch(word):
            return [int(word) if word.lstrip("+-").isdigit() else float(word), *as_text]
    if word[0] not in "\"'" and (dates := read_dates(word)):
        if len(meant := set(filter(None, dates))) > 1:
            raise InputError(
                f"{word} in the filter can be read in two ways; write it as 2024-12-31"
            )
        return [*meant, *as_text]
    return [_unquoted(word)]
