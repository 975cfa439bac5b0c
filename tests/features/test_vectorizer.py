import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from vicinal import VicinalError
from vicinal.features import Vectorizer
from vicinal.text import Analyzer

WORDS = [
    "owl",
    "Owls",
    "the",
    "ежи",
    "ёж",
    "刺猬",
    "ERR-1042",
    "internationalist",
    "internationally",
]
CORPORA = st.lists(st.lists(st.sampled_from(WORDS)).map(" ".join), min_size=1)


@pytest.mark.parametrize("batch", [1, 1 << 20])
@given(CORPORA)
def test_counts_are_those_of_the_analyzer_s_terms_in_any_batches(batch, corpus):
    counts = [Counter(Analyzer("en")(text)) for text in corpus]
    terms = sorted(sum(counts, Counter()))
    assume(terms)
    vectorizer = Vectorizer(language="en", tf="count", idf="none", scale="none")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("tokenising._CHUNK", "tokenising._BATCH", "counting._KEYS"):
            patch.setattr(f"vicinal.features.{name}", batch)
        matrices = vectorizer.fit_transform(iter(corpus)), vectorizer.transform(corpus)
    assert list(vectorizer.get_feature_names_out()) == terms
    assert vectorizer.df_.tolist() == [sum(term in row for row in counts) for term in terms]
    for matrix in matrices:
        assert matrix.toarray().tolist() == [[row[term] for term in terms] for row in counts]
        assert all((np.diff(row.indices) > 0).all() for row in matrix)


@given(st.lists(st.lists(st.text(st.characters(), max_size=12)), min_size=1))
def test_tokens_are_taken_as_they_are_and_come_back(documents):
    assume(any(documents))
    vectorizer = Vectorizer()
    matrix = vectorizer.fit_transform(documents)
    assert vectorizer.inverse_transform(matrix) == [sorted(set(tokens)) for tokens in documents]


def test_a_function_can_make_the_tokens_but_cannot_be_saved():
    vectorizer = Vectorizer(tokens=str.split, stop_words=["b"]).fit(["A b c++"])
    assert list(vectorizer.vocabulary_) == ["A", "c++"]
    assert list(Vectorizer(tokens=lambda words: words[1:]).fit([["a", "b"]]).vocabulary_) == ["b"]
    with pytest.raises(VicinalError, match="files hold no code"):
        vectorizer.save("file")


def test_the_language_is_chosen_once_and_kept(sample):
    vectorizer = Vectorizer().fit(path.read_text("utf-8") for path in (sample / "cs").iterdir())
    vectorizer.save("file")
    for fitted in (vectorizer, Vectorizer.load("file")):
        assert fitted.inverse_transform(fitted.transform(["vlakem"])) == [["vlak"]]


def test_the_size_limit_keeps_the_terms_in_most_documents():
    vectorizer = Vectorizer(max_features=2).fit([list("zzzzc"), list("bc"), list("abc")])
    assert list(vectorizer.vocabulary_) == ["b", "c"]
    assert list(vectorizer.fit([["new"]]).vocabulary_) == ["new"]


@pytest.mark.parametrize(("scale", "order"), [("l1", 1), ("l2", 2)])
def test_rows_have_length_one_or_zero(scale, order):
    matrix = Vectorizer(scale=scale).fit_transform(["", "owl owl fox", "the", "hen", ""])
    assert np.linalg.norm(matrix.toarray(), order, axis=1) == pytest.approx([0, 1, 0, 1, 0])


def test_a_stream_gives_the_same_rows_again_and_again():
    corpus = [f"owl w{n}" for n in range(7)]
    vectorizer = Vectorizer()
    whole, stream = vectorizer.fit_transform(corpus), vectorizer.stream(corpus, 3)
    for _ in range(2):
        assert (np.vstack([chunk.toarray() for chunk in stream]) == whole.toarray()).all()
    with pytest.raises(VicinalError, match="document 8"):
        list(vectorizer.stream([*corpus, None], 3))
    with pytest.raises(VicinalError, match="must be a list"):
        vectorizer.stream("one text")
    assert vectorizer.transform([]).shape == (0, whole.shape[1])


def test_fitting_does_not_keep_the_corpus(monkeypatch):
    monkeypatch.setattr("vicinal.features.tokenising._BATCH", 1 << 19)

    def peak(count):
        tracemalloc.start()
        Vectorizer("sklearn").fit("owl fox " * 100 for _ in range(count))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(30_000) < 1.3 * peak(3000)


@pytest.mark.parametrize(
    ("options", "documents", "cause"),
    [
        ({}, "one text", "documents must be a list"),
        ({}, np.array([["a b"], ["c"]]), "ravel"),
        ({"tokens": str.lower}, ["owl"], "what tokens returns must be a list"),
        ({"preset": "hse-tfidf", "scale": "min-max"}, ["a", "a"], "no negative weights"),
        ({}, ["a", None], "document 2: .* not None"),
        ({}, ["a", ["b"]], "cannot be mixed"),
        ({}, [["a", 1]], "token must be a string"),
        ({}, [], "0 documents give no terms"),
        ({}, ["the of"], "only stop words"),
        ({"min_df": 2}, ["owl"], "min_df and max_df leave none"),
        ({"min_df": 1.5}, ["owl"], "min_df must be a count"),
        ({"preset": "spacy"}, ["owl"], "preset must be one of"),
        ({"tf": "sqrt"}, ["owl"], "tf must be one of"),
        ({"dtype": "nonsense"}, ["owl"], "dtype must be"),
        ({"b": 2}, ["owl"], "b must be a number from 0 to 1"),
    ],
)
def test_bad_input_names_the_cause(options, documents, cause):
    with pytest.raises(VicinalError, match=cause):
        Vectorizer(**options).fit(documents)


def test_a_vector_of_a_wrong_length_is_refused():
    with pytest.raises(VicinalError, match="has 3 values, and there are 2 terms"):
        Vectorizer().fit(["owl fox"]).inverse_transform([1, 0, 0])
