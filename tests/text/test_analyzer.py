import unicodedata

import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from vicinal import VicinalError
from vicinal.text import Analyzer
from vicinal.text.languages import find_language
from vicinal.text.splitting import PASSAGE_SIZE, split_passages


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("auto", "Running DOGS", "runs dog"),
        ("auto", "ёлка", "елки"),
        ("auto", "за\u0301мок", "замок"),
        ("auto", "ＥＲＲ－１０４２", "err-1042"),
        ("auto", "café", unicodedata.normalize("NFD", "café")),
        ("auto", "мой край", unicodedata.normalize("NFD", "мой край")),
        ("auto", "한국어", unicodedata.normalize("NFD", "한국어")),
        ("auto", "ﬁnal co\u00adoperation", "final cooperation"),
        ("auto", "the dog’s bone", "dog bone"),
        ("de", "Straße", "STRASSE"),
        ("cs", "Příliš žluťoučký kůň", "prilis zlutoucky kun"),
        ("cs", "v Praze matkou", "Praha matce"),
        ("cs", "českých hradech", "cesky hrad"),
        ("cs", "ежами", "ежи"),
    ],
)
def test_spellings_of_one_word_are_one_term(language, one, other):
    analyzer = Analyzer(language)
    assert analyzer(one) == analyzer(other) != []


def test_short_i_is_a_letter_of_its_own():
    assert Analyzer()("йод") != Analyzer()("иод")


def test_marks_never_split_a_word():
    assert len(Analyzer(stop_words=[])("हिन्दी தமிழ் מִלָּה q\u0323\u0307x")) == 4


def test_unspaced_text_gives_characters_and_pairs():
    assert sorted(Analyzer()("刺猬睡，冬")) == sorted(["刺", "猬", "睡", "刺猬", "猬睡", "冬"])


def test_a_code_is_a_term_beside_its_parts():
    assert sorted(Analyzer()("ERR-1042 well-known")) == ["1042", "err", "err-1042", "known", "well"]


@pytest.mark.parametrize("algorithm", Stemmer.algorithms())
def test_every_snowball_language_is_known(algorithm):
    assert Analyzer(algorithm).language == find_language(algorithm).code


def test_a_named_language_gets_its_stemmer():
    assert Analyzer("French")("chevaux continuellement") == ["cheval", "continuel"]


def test_lemmas_join_what_stems_cannot():
    assert Analyzer(lemmas=True)("mice люди") == ["mouse", "человек"]


def test_own_stop_words_replace_the_built_in_ones():
    assert Analyzer(stop_words=["Owl", "ЁЖ"])("the owl и еж") == ["the", "и"]


@given(st.text())
def test_a_token_traces_back_to_text_that_gives_it(text):
    analyzer = Analyzer()
    for token in analyzer.tokens(f"{text} Ёж 😀 sleeps"):
        source = f"{text} Ёж 😀 sleeps"[token.start : token.end]
        assert token.term in [again.term for again in analyzer.tokens(source)] or "'" in token.term


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"language": "klingon"}, "klingon"),
        ({"language": "cs,de"}, "both written in Latin"),
        ({"language": 3}, "int 3"),
        ({"stop_words": "the"}, "stop_words must be a list"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(VicinalError, match=cause):
        Analyzer(**settings)


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "刺猬" * 99, "x" * 700])))
def test_passages_are_short_and_lose_only_white_space(pieces):
    text = "".join(pieces) * 9
    passages = list(split_passages(text))
    assert "".join("".join(p for p, _ in passages).split()) == "".join(text.split())
    for passage, lines_before in passages:
        assert 0 < len(passage) <= PASSAGE_SIZE
        assert passage.split("\n")[0] in text.split("\n")[lines_before]
