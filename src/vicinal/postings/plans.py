"""What a query asks for: the terms to score, and the patterns that hits must or must not have."""

from typing import NamedTuple

from vicinal.postings.syntax import has_syntax, parse
from vicinal.text.analyzer import PREFIX, STOP, Analyzer
from vicinal.text.characters import CODE, SCRIPT, Script
from vicinal.text.folding import fold
from vicinal.text.scanner import scan_with_words, scan_words
from vicinal.utf8 import decode

#: Terms, each with its position relative to the others.
Pattern = list[tuple[str, int]]


class Plan(NamedTuple):
    terms: dict[str, float]  # with their weights
    required: list[Pattern]
    excluded: list[Pattern]

    def named(self) -> list[str]:
        """The terms whose lists it needs. A longer pattern is matched by positions."""
        alone = (pattern for pattern in (*self.required, *self.excluded) if len(pattern) == 1)
        return [*self.terms, *(pattern[0][0] for pattern in alone)]


NO_PLAN = Plan({}, [], [])


def plan_query(query: str, syntax: bool, analyzer: Analyzer) -> Plan:
    if not syntax or not has_syntax(query):
        terms = analyzer.terms(scan_words(query))
        return Plan(_counted([term for term in terms if term[:1] != STOP] or terms), [], [])
    required: list[Pattern] = []
    excluded: list[Pattern] = []
    scored: list[str] = []
    stop_words: list[str] = []
    for clause in parse(query):
        tokens, words = scan_with_words(clause.text)
        positions = tokens.positions.tolist()
        if not words:
            continue
        pattern = list(zip(analyzer.terms(words), positions, strict=True))
        codes = {term for (term, _), word in zip(pattern, words, strict=True) if word[0] & CODE}
        # In an unspaced script any run of characters is found already, so a star adds nothing.
        if clause.is_prefix and words[-1][0] & SCRIPT < Script.HAN:
            last, position = PREFIX + fold(decode(words[-1][1:])), pattern[-1][1]
            # The last token may be a code, whose last part is then cut short as well.
            kept = -2 if words[-1][0] & CODE else -1
            pattern = [*pattern[:kept], (last, position)]
        # A code is also in a longer one (ERR-1042.log), where only its parts are indexed.
        needed = [part for part in pattern if part[0] not in codes]
        if clause.is_excluded:
            excluded.append(needed)
            continue
        if clause.is_required:
            required.append(needed)
        for term, _ in pattern:
            (scored if clause.is_phrase or term[:1] != STOP else stop_words).append(term)
    return Plan(_counted(scored or stop_words), required, excluded)


def _counted(terms: list[str]) -> dict[str, float]:
    weights: dict[str, float] = dict.fromkeys(terms, 0)
    for term in terms:
        weights[term] += 1
    return weights
