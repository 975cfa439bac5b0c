"""The compiled snippets, against the same rules in plain Python."""

import re
from collections import Counter
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from vicinal.kernels.strings import pack
from vicinal.text.analyzer import PREFIX, Analyzer
from vicinal.text.folding import fold
from vicinal.text.scanner import character_offsets, scan_with_words
from vicinal.text.snippets import make_excerpts, make_snippet
from vicinal.utf8 import encode

_WIDTH = 200  # characters
_LONGEST_WORD = 20  # how far an edge may move to reach a space
_SPACES = re.compile(r"\s+")
# With them go the marks of headings, rules, and the dots that lead to a page number.
_GAPS = re.compile(r"(?:^#{1,6} (?=\w|$)|[-=~^*_.]{4,}|(?: \.){4,}|\s)+", re.MULTILINE)


class Match(NamedTuple):
    start: int
    end: int
    term: str


def plain_snippet(text, terms, analyzer):
    matches = _find_matches(text, terms, analyzer)
    start, end = _frame(text, *_densest(matches))
    shown, highlights, at = "…" * bool(text[:start].strip()), [], start
    for first, last in _merged([m for m in matches if start <= m.start and m.end <= end]):
        shown = (shown + _GAPS.sub(" ", text[at:first])).lstrip()
        highlights.append([len(shown), len(shown) + last - first])
        shown += text[first:last]
        at = last
    shown = (shown + _GAPS.sub(" ", text[at:end])).strip()
    return shown + "…" * bool(text[end:].strip()), highlights


def _find_matches(text, wanted, analyzer):
    tokens, words = scan_with_words(text)
    prefixes = tuple(term[1:] for term in wanted if term.startswith(PREFIX))
    found = zip(*character_offsets(text, tokens), analyzer.terms(words), strict=True)
    found = list(map(Match._make, found))
    wanted = {*wanted, *(m.term for m in found if fold(text[m.start : m.end]).startswith(prefixes))}
    return sorted((match for match in found if match.term in wanted), key=lambda m: m.start)


def _densest(matches):
    best, best_span, first = (0, 0), (0, 0), 0
    inside = Counter()
    for last, match in enumerate(matches):
        inside[match.term] += 1
        while first < last and match.end - matches[first].start > _WIDTH:
            inside -= Counter([matches[first].term])
            first += 1
        if (merit := (len(inside), last - first)) > best:
            best, best_span = merit, (matches[first].start, match.end)
    return best_span


def _frame(text, first, last):
    """Widen a span to the full width, and move its edges off the middles of words."""
    spare = max(_WIDTH - (last - first), 0)
    start = max(min(first - spare // 3, len(text) - _WIDTH, first), 0)
    end = max(min(start + _WIDTH, len(text)), last)
    if start > 0 and (space := _SPACES.search(text, start - 1, min(start + _LONGEST_WORD, first))):
        start = space.end()
    if end < len(text):
        spaces = _SPACES.finditer(text, max(end - _LONGEST_WORD, last), end + 1)
        end = max((space.end() - 1 for space in spaces), default=end)
    shown = text[start:end]
    return start + len(shown) - len(shown.lstrip()), end


def _merged(matches):
    """Pairs and codes overlap their parts; a highlight covers them all."""
    spans = []
    for start, end, _ in matches:
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


ANALYZER = Analyzer()
WORDS = [
    "Owls",
    "owl",
    "ежи",
    "Ёж",
    "绿茶",
    "茶",
    "ERR-1042",
    "Ježci",
    "x" * 30,
    "plain words here " * 4,
]
GAPS = [" ", " ", " ", "\n", "\u00a0", "\u3000 ", ", ", "", "\n## ", " ---- ", " . . . . .", "~~"]
texts = st.lists(st.tuples(st.sampled_from(GAPS), st.sampled_from([*WORDS, ""])), max_size=60)


queries = st.tuples(st.sets(st.sampled_from(WORDS[:8])), st.sampled_from(["*zz", "*je"]))


@settings(max_examples=500)
@given(st.lists(st.tuples(st.lists(texts, max_size=2), queries), max_size=3))
def test_they_agree(cases):
    terms = [{prefix, *ANALYZER(" ".join(words))} for _, (words, prefix) in cases]
    texts = ["".join(map("".join, each)) for pieces, _ in cases for each in pieces]
    askers = [asker for asker, (pieces, _) in enumerate(cases) for _ in pieces]
    found = make_excerpts(pack(list(map(encode, texts))), askers, terms, ANALYZER)
    pairs = zip(texts, askers, strict=True)
    assert list(zip(*found, strict=True)) == [
        plain_snippet(text, terms[asker], ANALYZER) for text, asker in pairs
    ]


def test_a_match_far_into_a_large_text():
    snippet = make_snippet(b"word " * 100_000 + b"Owls!", {"owl"}, ANALYZER)
    assert (snippet[0], snippet.pieces()[1], len(snippet) <= 201) == ("…", ("Owls", True), True)
