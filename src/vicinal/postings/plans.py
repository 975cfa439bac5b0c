"""What a query asks for: the terms to score, and the patterns that hits must or must not have."""

from typing import NamedTuple

from vicinal.postings.syntax import Clause, parse
from vicinal.text.analyzer import PREFIX, STOP, Analyzer
from vicinal.text.characters import CODE, SCRIPT, Script
from vicinal.text.folding import fold
from vicinal.text.scanner import scan_with_words
from vicinal.utf8 import decode

#: Terms, each with its position relative to the others.
Pattern = list[tuple[str, int]]


class Plan(NamedTuple):
    terms: dict[str, float]  # with their weights
    required: list[Pattern]
    excluded: list[Pattern]


def plan_query(query: str, syntax: bool, analyzer: Analyzer) -> Plan:
    plan, stop_words = Plan({}, [], []), dict[str, float]()
    for clause in parse(query) if syntax else [Clause(query)]:
        tokens, words = scan_with_words(clause.text)
        if not words:
            continue
        pattern = list(zip(analyzer.terms(words), tokens.positions.tolist(), strict=True))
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
            plan.excluded.append(needed)
            continue
        if clause.is_required:
            plan.required.append(needed)
        for term, _ in pattern:
            weights = plan.terms if clause.is_phrase or not term.startswith(STOP) else stop_words
            weights[term] = weights.get(term, 0) + 1
    return plan if plan.terms else plan._replace(terms=stop_words)
