import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from vicinal import Collection
from vicinal.kernels.strings import pack
from vicinal.text.spellings import Spellings


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"hedgehgos sleep" -wintr', '"hedgehogs sleep" -winter'),
        ("the hedgehog sleeping", None),
        ("hause", "house"),
        ("спячька", "спячка"),
        ("jizdneka", "jízdenka"),
        ("swordfich", None),
        ("zzzzzz wintr* ERR-1043 刺猬刺", None),
    ],
)
def test_an_unknown_word_becomes_the_commonest_near_one(query, expected):
    docs = Collection.create(language="en")
    docs.add(["Hedgehogs sleep in winter", "pause", "a house", "the house", "спячка", "Jízdenka"])
    docs.add([{"id": "secret", "text": "swordfish"}, "err-1042", "owl", "fox", "bat"])
    docs.delete("secret")
    assert docs.suggest(query) == expected


WORDS = st.text("abcя", min_size=1, max_size=6)


@given(WORDS, st.lists(WORDS), st.integers(1, 2))
def test_the_filter_drops_no_near_word(word, words, slips):
    near = Spellings(pack([other.encode() for other in words])).near(word, slips)
    assert {other for other in words if OSA.distance(word, other) <= slips} <= set(near)
