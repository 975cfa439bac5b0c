"""The query syntax: "phrases", +required, -excluded and prefix*. Nothing is a syntax error."""

import re
from typing import NamedTuple

_HAS_SYNTAX = re.compile(r'["“„«*+-](?<!\S[+-])')
_CLAUSE = re.compile(
    r"""
    (?P<sign>(?<!\S)[+-](?=[\w"“„«]))?
    (?: (?<![A-Za-z0-9])(?P<phrase>"[^"]*"|“[^“”]*”|„[^„“”]*[“”]|«[^«»]*»)
      | (?P<word>\S[^\s"“„«]*) )
    """,
    re.VERBOSE,
)
_NEGATIVE_NUMBER = re.compile(r"-\d[\d.,]*")
_STAR = re.compile(r"(?<=[^\s*])\*+[.,;:!?)]*$")


class Clause(NamedTuple):
    text: str
    is_phrase: bool = False
    is_prefix: bool = False  # its last word is
    is_required: bool = False
    is_excluded: bool = False


def has_syntax(query: str) -> bool:
    return _HAS_SYNTAX.search(query) is not None


def parse(query: str) -> list[Clause]:
    clauses = []
    for found in _CLAUSE.finditer(query):
        sign, phrase, word = found.groups()
        sign = None if sign and _NEGATIVE_NUMBER.fullmatch(found[0]) else sign
        text, stars = _STAR.subn("", word) if word else (phrase, 0)
        is_required = sign == "+" or (not word and sign is None)
        clauses.append(Clause(text, not word, stars > 0, is_required, sign == "-"))
    return clauses


def without_syntax(query: str) -> str:
    """What a query is about, as a model should read it: no marks, and nothing that it excludes."""
    if not has_syntax(query):
        return query
    wanted = (clause for clause in parse(query) if not clause.is_excluded)
    return " ".join(clause.text[1:-1] if clause.is_phrase else clause.text for clause in wanted)
