import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from vicinal import Collection, VicinalError
from vicinal.matching import Matcher, agreement, find_duplicates
from vicinal.neural import Encoder, Reranker

PAIRS = [("the red fox", "a red fox"), ("the red fox", "an owl sings"), ("cat", "cat")]


def test_each_measure(tiny):
    u, v = (Encoder(tiny / "encoder").encode(side) for side in zip(*PAIRS, strict=True))
    cosines = (u * v).sum(1) / np.linalg.norm(u, axis=1) / np.linalg.norm(v, axis=1)
    assert Matcher(tiny / "encoder").score(PAIRS) == pytest.approx(cosines, abs=1e-6)
    distances = np.linalg.norm(u - v, axis=1)
    assert Matcher(tiny / "encoder", "euclidean").score(PAIRS) == pytest.approx(-distances)
    assert Matcher(tiny / "reranker").score(PAIRS) == pytest.approx(
        Reranker(tiny / "reranker").score(PAIRS)
    )
    with pytest.raises(VicinalError, match="has no layer"):
        Matcher(tiny / "encoder", "layer")


def test_agreement_is_that_of_scipy_and_scikit_learn():
    scores, labels = np.random.default_rng(0).integers(0, 5, (2, 200))
    assert agreement(scores, labels) == ("Spearman", pytest.approx(spearmanr(scores, labels)[0]))
    assert agreement(scores, labels > 2)[1] == pytest.approx(roc_auc_score(labels > 2, scores))


@given(
    st.lists(st.tuples(*[st.integers(-2, 2)] * 2), max_size=60), st.sampled_from([0.75, 0.97, 1])
)
def test_each_duplicate_names_its_nearest_earlier_text(points, threshold):
    docs = Collection.create(semantic="own")
    docs.add([{"id": number, "text": ""} for number in range(len(points))], vectors=points)
    units = np.array([docs.vector(number) for number in range(len(points))], ndmin=2)
    cosines = np.tril(units @ units.T, -1)
    expected = {row: best for row, best in enumerate(cosines.max(1)) if best >= threshold - 1e-6}
    found = find_duplicates(docs, threshold=threshold)
    assert {int(each.id): each.cosine for each in found} == pytest.approx(expected, abs=1e-6)
    assert all(cosines[int(a), int(b)] == pytest.approx(c, abs=1e-6) for a, b, c in found)


def test_real_near_duplicates(english):
    start = "The committee met again to review the annual budget and its many appendices. " * 20
    texts = [
        "How do I reset my password?",
        "",
        "How can I reset my password",
        "Where is my parcel?",
        "",
    ]
    texts += [start + "Hedgehogs sleep in winter. " * 90, start + "Knead the dough well. " * 90]
    assert [each[:2] for each in find_duplicates(texts, english)] == [(2, 0)]
