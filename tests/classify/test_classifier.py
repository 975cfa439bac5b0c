import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_score

from vicinal import VicinalError
from vicinal.classify import TextClassifier
from vicinal.classify.descent import BLOCK, Manner, Model, Spare, Task, descend
from vicinal.classify.softmax import _hold_out
from vicinal.features import Vectorizer
from vicinal.kernels.rows import Rows
from vicinal.readers import read_documents

TEXTS = ["Owls hunt mice", "An owl hoots", "Ежи спят", "Ёж спит зимой", "绿茶很好", "怎么泡绿茶"]
LABELS = ["owl", "owl", "ёж", "ёж", "茶", "茶"]


def noisy(count, seed, shares=(0.5, 0.3, 0.2)):
    """Each class favours ten of thirty words, but not by much."""
    random = np.random.default_rng(seed)
    labels = random.choice(3, count, p=shares)
    words = np.where(
        random.random((count, 8)) < 0.25,
        10 * labels[:, None] + random.integers(10, size=(count, 8)),
        random.integers(30, size=(count, 8)),
    )
    return [" ".join(f"w{word}" for word in row) for row in words], labels


@given(st.integers(0, 1000), st.sampled_from([2, 16, 19]))
def test_a_pass_is_plain_gradient_descent(seed, classes):
    random, stride = np.random.default_rng(seed), -(-classes // BLOCK) * BLOCK
    rows = sparse.random_array((9, 6), density=0.4, rng=random, format="csr", dtype=np.float32)
    labels, steps = random.integers(classes, size=9), random.random(9, np.float32)
    model = Model(np.zeros(6 * stride, np.float32), np.zeros(classes, np.float32))
    spare = Spare(np.empty(7, np.int64), np.empty(7, np.float32), np.zeros(stride, np.float32))
    descend(
        Task(Rows.of(rows), labels, steps), np.arange(9), model, Manner(1.0, 2.0, 0.1, 0), spare
    )
    weights, bias = np.zeros((6, classes)), np.zeros(classes)
    for row, wanted, step in zip(rows.toarray(), np.eye(classes)[labels], steps, strict=True):
        errors = softmax(row @ weights + bias - 2 * wanted) - wanted
        weights, bias = weights - step * np.outer(row, errors), bias - 0.1 * step * errors
    np.testing.assert_allclose(model.weights.reshape(6, -1)[:, :classes], weights, atol=1e-3)
    np.testing.assert_allclose(model.bias, bias, atol=1e-3)


@given(st.lists(st.integers(1, 150), min_size=2, max_size=6), st.sampled_from([0, 0.1, 0.5]))
def test_every_class_keeps_a_text_to_train_on(sizes, share):
    classes = np.arange(len(sizes)).repeat(sizes)
    held = np.bincount(
        classes[_hold_out(classes, share, np.random.default_rng(0))], minlength=len(sizes)
    )
    assert (held < sizes).all()
    share = max(share, 30 / len(classes))
    assert not held.any() or (abs(held - share * np.array(sizes)) <= 1).all()


def test_three_scripts_and_their_terms():
    model = TextClassifier().fit(TEXTS, LABELS)
    assert model.predict(["a hunting owl", "ежам", "绿茶"]).tolist() == ["owl", "ёж", "茶"]
    assert [terms[0].term for terms in model.top_terms().values()][:2] == ["owl", "еж"]
    assert [term for term, _ in model.explain("An owl hunts ежей")] == ["owl", "hunt"]
    assert [term for term, _ in model.explain("An owl hunts ежей", "ёж")] == ["еж"]
    total = sum(weight for _, weight in model.explain("owls hunt")) + model.intercept_[0]
    assert total == pytest.approx(model.decision_function(["owls hunt"])[0, 0])


def test_it_stops_early_and_its_probabilities_come_true():
    model, (texts, labels) = TextClassifier().fit(*noisy(4000, 0)), noisy(8000, 1)
    chances = model.predict_proba(texts)
    sureness, is_right = chances.max(axis=1), chances.argmax(axis=1) == labels
    assert model.n_iter_ < 30
    assert is_right.mean() > 0.665  # knowing how the texts are made would give about 0.7
    assert model.validation_accuracy_ == pytest.approx(is_right.mean(), abs=0.1)
    for part in np.array_split(sureness.argsort(), 4):
        assert sureness[part].mean() == pytest.approx(is_right[part].mean(), abs=0.07)
    assert chances.mean(axis=0) == pytest.approx([0.5, 0.3, 0.2], abs=0.1)


def test_class_weights_help_a_rare_class():
    train, (texts, labels) = noisy(3000, 0, (0.9, 0.07, 0.03)), noisy(3000, 1)
    recalls = [
        (TextClassifier(class_weight=weights).fit(*train).predict(texts) == 2)[labels == 2].mean()
        for weights in (None, "balanced", {2: 30})
    ]
    assert recalls[0] + 0.25 < min(recalls[1:])


def test_empty_texts_and_a_class_of_one():
    texts, labels = noisy(500, 0)
    model = TextClassifier().fit([*texts, "", "zebra stripes"], [*labels, 0, 9])
    assert model.predict(["", "unheard of", "zebra stripes"]).tolist() == [0, 0, 9]
    assert model.predict_proba([]).shape == (0, 4)
    assert model.explain("") == []


@pytest.mark.parametrize(
    "features", ["words", "lsi", "sklearn", Vectorizer(tf="binary"), "model"], ids=str
)
def test_each_representation_learns_and_is_saved(features, request):
    features = request.getfixturevalue("english") if features == "model" else features
    texts = ["Owls hunt mice", "An owl hoots", "Bread rises", "Bake the bread"]
    model = TextClassifier(features, class_weight={7: 1.5}).fit(texts, [7, 7, 3, 3])
    model.save("saved")
    expected = model.predict_proba(["an owl", "bread"])
    assert expected.argmax(axis=1).tolist() == [1, 0]
    for twin in (loaded := TextClassifier.load("saved"), clone(loaded).fit(texts, [7, 7, 3, 3])):
        np.testing.assert_allclose(twin.predict_proba(["an owl", "bread"]), expected, 1e-5)
    assert loaded.classes_.tolist() == [3, 7]
    if loaded.has_terms:
        assert loaded.top_terms(1)[3][0].term == "bread"
    else:
        assert clone(model).features.name == features.name
        with pytest.raises(VicinalError, match="has no terms"):
            loaded.explain("owl")


def test_it_is_a_scikit_learn_classifier():
    texts, labels = noisy(600, 0)
    model = TextClassifier().fit(pd.Series(texts), pd.Series(labels == 0))
    assert is_classifier(model)
    assert model.predict(np.array(texts)).dtype == bool
    assert np.array_equal(
        pickle.loads(pickle.dumps(model)).predict(texts), model.decision_function(texts) > 0
    )
    assert cross_val_score(model, texts, labels == 0, scoring="roc_auc", cv=3).min() > 0.7


def test_real_czech_topics(data):
    train, test = (
        zip(*((row["text"], row["label"]) for _, row in read_documents(path)), strict=True)
        for path in (data / f"classify/sib200-cs/{split}.jsonl.gz" for split in ("train", "dev"))
    )
    assert TextClassifier().fit(*train).score(*test) > 0.6


@pytest.mark.parametrize(
    ("texts", "labels", "settings", "cause"),
    [
        (["a", "b"], ["x", "x"], {}, "every label is 'x'"),
        ([], [], {}, "there are no texts"),
        (["a", "b"], ["x"], {}, "1 labels for 2 texts"),
        *(
            (["a", "b"], ["x", bad], {}, r"labels\[1\] is missing")
            for bad in (None, " ", np.nan, pd.NA, 0.5)
        ),
        (["a", "b"], ["x", 1], {}, "all strings or all numbers"),
        (["a", None], [0, 1], {}, r"texts\[1\] must be a string"),
        (["", "the"], [0, 1], {}, "give no terms"),
        (TEXTS, LABELS, {"features": "ngrams"}, "features must be"),
        (TEXTS, LABELS, {"class_weight": {"elk": 2}}, "no text's label"),
        (TEXTS, LABELS, {"validation": 1}, "validation must be"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(texts, labels, settings, cause):
    model = TextClassifier().fit(TEXTS, LABELS)
    with pytest.raises(VicinalError, match=cause):
        model.set_params(**settings).fit(texts, labels)
    assert model.predict(TEXTS).tolist() == LABELS
