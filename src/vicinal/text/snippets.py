"""The stretch of a text that best shows why it matched."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from vicinal.text.analyzer import PREFIX, Analyzer
from vicinal.text.folding import fold
from vicinal.text.scanner import character_offsets, scan_with_words

_WIDTH = 200  # characters
_LONGEST_WORD = 20  # how far an edge may move to reach a space
_SPACES = re.compile(r"\s+")
# With them go the marks of headings, rules, and the dots that lead to a page number.
_GAPS = re.compile(r"(?:^#{1,6} (?=\w|$)|[-=~^*_.]{4,}|(?: \.){4,}|\s)+", re.MULTILINE)


class Match(NamedTuple):
    start: int
    end: int
    term: str


class Snippet(str):
    """Plain text on one line. `highlights` holds the (start, end) of each match in it."""

    highlights: tuple[tuple[int, int], ...] = ()

    def pieces(self) -> list[tuple[str, bool]]:
        """The text in order, each piece with whether it is a match."""
        edges = [0, *(edge for span in self.highlights for edge in span), len(self)]
        cut = [(self[edges[i] : edges[i + 1]], i % 2 == 1) for i in range(len(edges) - 1)]
        return [piece for piece in cut if piece[0]]


def make_snippet(text: str, terms: Collection[str], analyzer: Analyzer) -> Snippet:
    """About two lines of `text`, around the place with the most of these terms."""
    matches = _find_matches(text, terms, analyzer)
    start, end = _frame(text, *_densest(matches))
    shown, highlights, at = "…" * bool(text[:start].strip()), [], start
    for first, last in _merged([m for m in matches if start <= m.start and m.end <= end]):
        shown = (shown + _GAPS.sub(" ", text[at:first])).lstrip()
        highlights.append((len(shown), len(shown) + last - first))
        shown += text[first:last]
        at = last
    shown = (shown + _GAPS.sub(" ", text[at:end])).strip()
    snippet = Snippet(shown + "…" * bool(text[end:].strip()))
    snippet.highlights = tuple(highlights)
    return snippet


def _find_matches(text: str, wanted: Collection[str], analyzer: Analyzer) -> list[Match]:
    tokens, words = scan_with_words(text)
    prefixes = tuple(term[1:] for term in wanted if term.startswith(PREFIX))
    found = zip(*character_offsets(text, tokens), analyzer.terms(words), strict=True)
    return sorted(
        Match(start, end, term)
        for start, end, term in found
        if term in wanted or (prefixes and fold(text[start:end]).startswith(prefixes))
    )


def _densest(matches: list[Match]) -> tuple[int, int]:
    best, best_span, first = (0, 0), (0, 0), 0
    inside: Counter[str] = Counter()
    for last, match in enumerate(matches):
        inside[match.term] += 1
        while first < last and match.end - matches[first].start > _WIDTH:
            inside -= Counter([matches[first].term])
            first += 1
        if (merit := (len(inside), last - first)) > best:
            best, best_span = merit, (matches[first].start, match.end)
    return best_span


def _frame(text: str, first: int, last: int) -> tuple[int, int]:
    """Widen a span to the full width, and move its edges off the middles of words."""
    spare = max(_WIDTH - (last - first), 0)
    start = max(min(first - spare // 3, len(text) - _WIDTH, first), 0)
    end = max(min(start + _WIDTH, len(text)), last)
    if start > 0 and (space := _SPACES.search(text, start - 1, min(start + _LONGEST_WORD, first))):
        start = space.end()
    if end < len(text):
        spaces = _SPACES.finditer(text, max(end - _LONGEST_WORD, last), end + 1)
        end = max((space.start() for space in spaces), default=end)
    shown = text[start:end]
    start += len(shown) - len(shown.lstrip())
    return start, start + len(shown.strip())


def _merged(matches: list[Match]) -> list[tuple[int, int]]:
    """Pairs and codes overlap their parts; a highlight covers them all."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in matches:
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans
