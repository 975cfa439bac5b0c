"""Dates as people write them."""

import re
from datetime import date, datetime
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_DATE = re.compile(
    r"""
    (?P<a>\d{1,4}|[a-z]{3,9}) (?P<mark>[-/.年 ])[ ]?
    (?P<b>\d{1,2}|[a-z]{3,9}) (?:(?P=mark)|[月,])[ ]?
    (?P<c>\d{1,4})日?
    (?: (?:,?[ ]|T) (?P<hour>\d{1,2}) (?P<rest>:\d\d[\d:.]*)
        [ ]?(?P<half>[ap]m)? (?P<zone>Z|[+-][\d:]+)? )?
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


class Dates(NamedTuple):
    """What a text means if days come before months, and if months do. 01/02/2024 is both."""

    day_first: date | None
    month_first: date | None


def read_dates(text: str) -> Dates | None:
    """`None` if it is no date.

    >>> read_dates("31.12.2024").day_first
    datetime.date(2024, 12, 31)
    """
    if not (found := _DATE.fullmatch(text)):
        return None
    a, b, c = (found[part].lower() for part in "abc")
    if a.isalpha():
        orders = [(c, a, b)] * 2
    elif len(a) == 4:
        orders = [(a, b, c)] * 2
    elif b.isalpha() or (found["mark"] == "." and (len(c) == 4 or len(a + b) == 4)):
        orders = [(c, b, a)] * 2  # dots always have the day first; 1.2.10 is a version
    elif found["mark"] == "/" or (found["mark"] == "-" and len(c) == 4):
        orders = [(c, b, a), (c, a, b)]
    else:
        return None
    dates = Dates(*(_made(found, *order) for order in orders))
    return dates if any(dates) else None


def _made(found: re.Match[str], year: str, month: str, day: str) -> date | None:
    try:
        whole_year = datetime.strptime(year, "%y").year if len(year) == 2 else int(year)
        made = date(whole_year, _MONTH_OF.get(month) or int(month), int(day))
        if found["hour"]:
            hour, half = int(found["hour"]), (found["half"] or "").lower()
            hour = hour % 12 + 12 * (half == "pm") if half else hour
            made = datetime.fromisoformat(f"{made}T{hour:02}{found['rest']}{found['zone'] or ''}")
    except ValueError:
        return None
    return made if len(year) in (2, 4) else None
