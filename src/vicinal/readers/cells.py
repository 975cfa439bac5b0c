"""Cells that are text in a file, as the numbers, dates and booleans that they spell.

1,234 and 01/02/2024 each have two meanings. Other cells of the column, or else of the table, show
which is meant. If none does, the user is asked.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

from vicinal.errors import InputError
from vicinal.readers.reading import SPELLINGS, Options
from vicinal.text.dates import read_dates

_SPACES = " '’"
_NUMBERS = [
    re.compile(
        rf"[-+−]?(\d+|[1-9]\d?\d?([{other}{_SPACES}]\d{{3}})+|(?=\.))([{mark}]\d+)?(e[-+]\d\d?)?",
        re.I | re.A,
    )
    for mark, other in (".,", ",.")
]
_CODE = re.compile(r"0\d+|\+\d[\d ]{7,}|\d{2,}E[-+]\d+")  # a postcode, a telephone, a part
_UNIT = re.compile(r" ?(?:[$€£¥₽%元]|Kč|руб\.?) ?")
_NEGATIVE = re.compile(r"^\((.*)\)$|^(.*[.,].*)-$")  # as accountants write it
_DIGIT = re.compile(r"\d")
_MISSING = frozenset({"-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "none", "null"})
_BOOLEANS = {"true": True, "false": False}
_LONGEST = 60


class _Meanings(NamedTuple):
    option: str  # that chooses between them
    values: Sequence[Any]  # for each choice; None if it makes no sense
    unit: str = ""


def _meanings(cell: str) -> _Meanings | None:
    return _read(cell) if len(cell) <= _LONGEST else None  # long texts stay out of the cache


@lru_cache(1 << 16)
def _read(cell: str) -> _Meanings | None:
    if (truth := _BOOLEANS.get(cell.lower())) is not None:
        return _Meanings("decimal", (truth, truth))
    cell = normalize("NFKC", cell)
    unit = found[0].strip() if (found := _UNIT.search(cell)) else ""
    bare = _NEGATIVE.sub(r"-\1\2", _UNIT.sub("", cell, 1))
    forms = zip(_NUMBERS, ".,", strict=True)
    numbers = [form.fullmatch(bare) and _number(bare, mark) for form, mark in forms]
    if numbers != [None, None]:
        return _Meanings("decimal", numbers, unit)
    return (dates := read_dates(cell)) and _Meanings("date_order", dates)


def _number(cell: str, mark: str) -> float:
    plain = re.sub(rf"[^-+\de{mark}]", "", cell.lower().replace("−", "-")).replace(",", ".")
    return int(plain) if plain.lstrip("-+").isdigit() else float(plain)


def spells_a_value(cell: str) -> bool:
    return _meanings(cell) is not None


class Survey:
    """What the cells of one column spell."""

    def __init__(self, name: str, is_point_usual: bool) -> None:
        self._is_point_usual = is_point_usual
        self._name, self._counts = name, Counter[str]()
        #: The option and choice of each cell that only one choice makes sense of.
        self.votes = set[tuple[str, int]]()
        self._units = {""}
        self._doubts: dict[str, tuple[int, str]] = {}

    def see(self, lines: Sequence[int], cells: Sequence[Any]) -> None:
        for cell, count in Counter(cells).items():
            if type(cell) is not str or not cell:
                continue
            if (meanings := _meanings(cell)) is None:
                if cell.lower() not in _MISSING:
                    self._counts["odd" if _DIGIT.search(cell) else "word"] += count
                continue
            self._counts["code" if _CODE.fullmatch(cell) else "value"] += count
            option, (first, second), unit = meanings
            self._units.add(unit)
            if first is None or second is None:
                self.votes.add((option, first is None))
            elif first != second and option not in self._doubts:
                self._doubts[option] = lines[cells.index(cell)], cell

    @property
    def is_text(self) -> bool:
        counts = self._counts
        if counts["code"] or len(self._units) > 2:
            return True
        return counts["value"] < max(counts["word"], 4 * counts["odd"], 1)

    def converter(self, options: Options, others: set[tuple[str, int]]) -> Callable[[Any], Any]:
        choices = {option: self._choice(option, options, others) for option in self._doubts}

        @lru_cache(1 << 10, typed=True)
        def convert(cell: Any) -> Any:
            if type(cell) is not str or (meanings := _meanings(cell)) is None:
                return cell
            option, values, _ = meanings
            return values[values[0] is None if None in values else choices.get(option, 0)]

        return convert

    def _choice(self, option: str, options: Options, others: set[tuple[str, int]]) -> int:
        names, (line, cell) = SPELLINGS[option], self._doubts[option]
        if (given := getattr(options, option)) is not None:
            return names.index(given)
        own, elsewhere = ({c for o, c in votes if o == option} for votes in (self.votes, others))
        if len(voted := own or elsewhere) == 1:
            return voted.pop()
        if not voted and option == "decimal" and "." in cell and self._is_point_usual:
            return 0  # as any program writes it
        flag = option.replace("_", "-")
        raise InputError(
            f"{cell!r}, on line {line} under {self._name}, can be read in two ways. "
            f"Say which with --{flag} {names[0]} or --{flag} {names[1]}"
        )
