"""Each preset against the tool that it stands for, or against that tool's worked figures."""

import gzip
import json

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import TfidfModel
from gensim.utils import simple_preprocess
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from vicinal.evaluate import spearman
from vicinal.features import Vectorizer

PIECES = [
    "ab",
    "Ab",
    "c",
    "the",
    "_",
    "7",
    "½",
    " ",
    " ",
    "-",
    "'",
    "Ёж",
    "ΟΣ",
    "İ",
    "\u0301",
    "刺",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "x" * 14, "y" * 300]) | st.characters()).map("".join)
CORPORA = st.lists(TEXTS, min_size=1, max_size=8)


def near(expected, digits=6):
    return pytest.approx(np.array(expected), abs=10.0**-digits)


@given(
    CORPORA,
    CORPORA,
    st.sampled_from([{}, {"min_df": 2}, {"max_df": 0.7}, {"stop_words": "english"}]),
)
def test_sklearn(corpus, unseen, options):
    theirs, ours = TfidfVectorizer(**options), Vectorizer("sklearn", **options)
    try:
        expected = theirs.fit_transform(corpus)
    except ValueError:
        with pytest.raises(ValueError, match="no terms"):
            ours.fit(corpus)
        return
    assert ours.fit_transform(corpus).toarray() == near(expected.toarray(), 12)
    assert ours.vocabulary_ == theirs.vocabulary_
    assert ours.transform(unseen).toarray() == near(theirs.transform(unseen).toarray(), 12)


def test_sklearn_keeps_the_terms_that_occur_most():
    corpus = ["aa aa aa aa bb cc", "bb cc cc", "dd"]
    ours = Vectorizer("sklearn", max_features=2, tf="log").fit_transform(corpus)
    theirs = TfidfVectorizer(max_features=2, sublinear_tf=True).fit_transform(corpus)
    assert ours.toarray() == near(theirs.toarray(), 12)


@given(CORPORA)
def test_gensim(corpus):
    tokens = list(map(simple_preprocess, corpus))
    assume(any(tokens))
    words, ours = Dictionary(tokens), Vectorizer("gensim")
    matrix, model = ours.fit_transform(corpus), TfidfModel(dictionary=words)
    names = ours.get_feature_names_out()
    for row, document in zip(matrix, tokens, strict=True):
        expected = {words[term]: weight for term, weight in model[words.doc2bow(document)]}
        assert dict(zip(names[row.indices], row.data, strict=True)) == pytest.approx(expected)


def test_hse_weights_may_be_negative_and_unknown_words_count_towards_length():
    vectorizer = Vectorizer("hse-tfidf")
    matrix = vectorizer.fit_transform([["котик", "вектор"], ["котик"], ["вектор"]])
    assert matrix.toarray() == near([[-0.255413, -0.255413], [0, -0.510826], [-0.510826, 0]])
    unseen = vectorizer.transform(["Котик, Вася-2!", "вася"])
    assert unseen.toarray() == near([[0, -0.255413], [0, 0]])


@pytest.fixture
def lab(data):
    words = (data / "lab/stopwords.txt").read_text("utf-8").split()
    return Vectorizer("hse-tfidf", stop_words=words)


def nearest(matrix, vector, count):
    distances = np.linalg.norm(matrix.toarray() - vector, axis=1)
    order = np.argsort(distances.round(9), kind="stable")[:count]
    return order.tolist(), distances[order]


def test_hse_four_documents(data, lab):
    engine = json.loads((data / "lab/engine_state_example.json").read_bytes())["engine"]
    matrix = lab.fit_transform(engine["documents"])
    assert matrix.shape == (4, 42)
    assert np.unique(lab.idf_) == near([0, 0.847298])
    for row, saved in zip(matrix, engine["document_vectors"], strict=True):
        ours = dict(zip(map(str, row.indices), row.data, strict=True))
        assert ours == pytest.approx(saved["elements"])
    order, distances = nearest(matrix, matrix[0].toarray(), 4)
    assert (order, distances) == ([0, 2, 3, 1], near([0, 0.339657, 0.351741, 0.356910]))
    order, distances = nearest(matrix, lab.transform(["Мои кот и собака не дружат!"]).toarray(), 4)
    assert (order, distances) == ([3, 1, 2, 0], near([0.328715, 0.334240, 0.354031, 0.411713]))
    assert " ".join(lab.inverse_transform(matrix)[0]) == (
        "вектора давайте документа использовать используются научимся поиска релевантного создавать"
    )


def test_hse_articles_and_puzzles(data, lab):
    with gzip.open(data / "lab/articles.jsonl.gz") as lines:
        articles = list(map(json.loads, lines))
    matrix = lab.fit_transform(article["text"] for article in articles)
    assert (matrix.shape, matrix.nnz) == ((589, 7709), 19653)
    assert len(np.unique(matrix.toarray(), axis=0)) == 503

    def find(vector, count):
        order, distances = nearest(matrix, vector, count)
        return [int(articles[row]["_id"].removeprefix("article_")) for row in order], distances

    query = lab.transform(["Нижний Новгород"]).toarray()
    assert find(query, 3) == ([235, 154, 362], near([2.798780, 2.992197, 2.992244]))
    answers = [
        ("weekendvideo видео октября тема", 16, 1.907978),
        ("python назван почему язык", 541, 2.632743),
        ("python французский язык", 81, 2.174994),
        ("github автоматизируются задачи информация находится", 377, 1.927788),
        ("python секреты", 142, 2.364998),
    ]
    for number, (terms, article, distance) in enumerate(answers, 1):
        vector = np.array((data / f"lab/puzzles/{number}.txt").read_text().split(","), float)
        assert lab.inverse_transform(vector) == [terms.split()]
        assert find(vector, 1) == ([article], near([distance]))


def test_hse_bm25_scores_and_their_agreement():
    corpus = [
        "boy wizard used wand spells studying magic school best friend wizard",
        "steven boy loved pets cat two dogs three parrots every morning want go "
        "school leave pets home",
        "dragon princess picnic date top hill rarely leaved tower summer weather "
        "perfect hill picnic",
    ]
    expected = {
        "hse-tfidf": [0.046439, -0.030049, 0.036488],
        "hse-bm25": [0.218392, -0.465900, 0.510826],
        "hse-bm25-cutoff": [0.783732, 0, 0.510826],
    }
    counter = Vectorizer("hse-tfidf", tf="count", idf="none").fit(corpus)
    query, rankings = counter.transform(["story wizard boy tower"]).toarray()[0], []
    for preset, scores in expected.items():
        found = Vectorizer(preset).fit_transform(corpus) @ query
        assert found == near(scores)
        rankings.append(np.argsort(-found, kind="stable"))
    tfidf, bm25, cutoff = rankings
    assert [spearman(tfidf, cutoff), spearman(bm25, tfidf), spearman(bm25, cutoff)] == [1, 0.5, 0.5]


VERDICTS = [
    "Казнить нельзя, помиловать. Нельзя наказывать.",
    "Казнить, нельзя помиловать. Нельзя освободить.",
    "Нельзя не помиловать.",
    "Обязательно освободить.",
]
COLUMNS = ["наказывать", "не", "обязательно", "казнить", "освободить", "нельзя", "помиловать"]


def samsung(mode, **options):
    vectorizer = Vectorizer(f"samsung-{mode}", min_length=1, min_df=1, max_df=1.0, **options)
    matrix = vectorizer.fit_transform(VERDICTS).toarray()
    return vectorizer, matrix[:, [vectorizer.vocabulary_[term] for term in COLUMNS]]


def test_samsung_scaled_tfidf_and_its_scale_is_reused():
    vectorizer, matrix = samsung("tfidf", dtype=np.float64)
    expected = [
        [0.3999998, 0, 0, 0.1999999, 0, 0.2666665, 0.1333333],
        [0, 0, 0, 0.1999999, 0.1999999, 0.2666665, 0.1333333],
        [0, 0.6666663, 0, 0, 0, 0.2222221, 0.2222221],
        [0, 0, 0.9999995, 0, 0.4999998, 0, 0],
    ]
    assert matrix == near(expected, 7)
    assert vectorizer.transform(["не судить"]).data == near([4 / 2.000001], 9)


@pytest.mark.parametrize(
    ("mode", "row"),
    [
        ("bin", [1, 0, 0, 1, 0, 1, 1]),
        ("tf", [0.2, 0, 0, 0.2, 0, 0.4, 0.2]),
        ("idf", [4, 0, 0, 2, 0, 4 / 3, 4 / 3]),
    ],
)
def test_samsung_modes(mode, row):
    assert samsung(mode, scale="none")[1][0] == near(row)


def test_samsung_limits_are_inclusive_and_short_words_are_dropped():
    corpus = ["five eight nine abc"] * 4 + ["five eight nine abc", *["eight nine"] * 3, "nine", "x"]
    corpus[:4] = [f"{text} four" for text in corpus[:4]]
    assert list(Vectorizer("samsung-tfidf").fit(corpus).vocabulary_) == ["eight", "five"]


def test_min_max_subtracts_the_minimum_where_no_cell_is_empty():
    matrix = Vectorizer(tf="count", idf="none", scale="min-max").fit_transform(
        [list("aab"), list("abbb")]
    )
    assert matrix.toarray() == near([[0.5, 0], [0, 1]])
