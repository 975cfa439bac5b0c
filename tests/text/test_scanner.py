import re
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vicinal.kernels.strings import pack
from vicinal.text import Analyzer
from vicinal.text.corpus import CorpusReader
from vicinal.text.scanner import scan_keys, scan_words
from vicinal.utf8 import decode, encode

ALPHABET = "aaabZ19 _-.,`{'\n\0éяЯ\u0301刺猬の😀"
TEXTS = st.text(ALPHABET, max_size=40) | st.text("abc019 .-'", min_size=60, max_size=200)
WORD, UNSPACED = "[abcZ019éяЯ][abcZ019éяЯ\u0301]*", "[刺猬の]\u0301*"


def plain_tokens(text):
    """The scanner's rules, as regular expressions: (start, end, position) of every token."""
    units = [found.span() for found in re.finditer(f"{WORD}|{UNSPACED}", text)]
    position_of = {start: position for position, (start, _) in enumerate(units)}
    tokens = {position: (*unit, position) for position, unit in enumerate(units)}
    extra = []
    for position, ((start, end), (next_start, next_end)) in enumerate(pairwise(units)):
        both = text[start:next_end]
        if re.fullmatch(f"{WORD}'{WORD}", both):
            tokens[position + 1] = (end, next_end, position + 1)
        if next_start == end and re.fullmatch(UNSPACED * 2, both):
            extra.append((start, next_end, position))
    for found in re.finditer(f"(?>{WORD})(?:[-._]{WORD})*", text):
        if re.search("[-._]", found[0]) and re.search(r"[\d_]", found[0]):
            extra.append((*found.span(), position_of[found.start()]))
    return sorted([*tokens.values(), *extra])


@given(TEXTS)
def test_tokens_follow_the_rules(text):
    found = sorted((t.start, t.end, t.position) for t in Analyzer().tokens(text))
    assert found == plain_tokens(text)


@given(st.lists(st.lists(TEXTS | st.text(st.characters(), max_size=20), min_size=1), min_size=1))
def test_chunks_of_a_corpus_are_scanned_as_each_text_alone_and_as_queries_are(chunks):
    reader, texts = CorpusReader(), [text for chunk in chunks for text in chunk]
    for chunk in chunks:
        reader.add(pack(list(map(encode, chunk))).spans)
    corpus = reader.corpus()
    words = corpus.spell_out(np.arange(len(corpus.tokens))).split(b"\n")
    keys = [bytes([kind]) + words[i] for i, kind in enumerate(corpus.kinds[corpus.tokens])]
    by_text = [keys[first:last] for first, last in pairwise(corpus.bounds)]
    assert by_text == list(map(scan_words, texts))
    assert scan_keys(texts).split(b"\xff")[:-1] == [k for keys in by_text for k in [*keys, b""]]


def test_a_corpus_makes_room_for_any_number_of_words():
    reader, words = CorpusReader(), [b"%d" % n + b"x" * (n % 200) for n in range(30_000)]
    for chunk in (words[:5], words, words[::-1]):
        reader.add(pack(chunk).spans)
    corpus = reader.corpus()
    assert corpus.spell_out(np.arange(60_005)).split() == words[:5] + words + words[::-1]
    assert len(corpus.kinds) == len(words)


def test_a_long_word_is_cut_between_characters():
    for letter, kept in (("a", 255), ("я", 127)):
        key, other = scan_words(letter * 100_000 + " b")
        assert (decode(key[1:]), other[1:]) == (letter * kept, b"b")
