import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.spatial.distance import cdist

from vicinal import VicinalError
from vicinal.distances import Lp, QuadraticForm, as_distance


def all_pairs(metric, left, right):
    distance = as_distance(metric)
    ours = distance.collect("left", left)
    theirs = distance.collect("right", right, ours)
    matrix = distance.matrix(ours, theirs, 2)
    rows, columns = np.indices(matrix.shape).reshape(2, -1)
    assert np.array_equal(distance.paired(ours, rows, theirs, columns), matrix.ravel())
    assert distance.measure_from(ours, 0, theirs)(0, np.inf) == matrix[0, 0]
    return matrix


rows = arrays(np.float32, (3, 9), elements=st.sampled_from([0, 0, 1, -2.5, 1024]))
forms = st.sampled_from([np.asarray, sparse.csr_array, sparse.csc_matrix])


@given(rows, rows, st.sampled_from([1, 1.5, 2, 3, np.inf]), forms, forms)
def test_lp(left, right, p, form, other_form):
    expected = cdist(left, right, "minkowski", p=p)
    np.testing.assert_allclose(all_pairs(Lp(p), form(left), other_form(right)), expected, 1e-12)


@given(rows, rows, rows)
def test_a_quadratic_form_of_any_rank(left, right, root):
    form = root.T.astype(float) @ root
    expected = cdist(left, right, lambda x, y: np.linalg.norm(root @ (x - y)))
    np.testing.assert_allclose(all_pairs(QuadraticForm(form), left, right), expected, 1e-9, 1)


sets = st.lists(
    st.frozensets(st.sampled_from([0, 1, -1, "1", "owl", b"owl", (1, "a")])), min_size=1
)


@given(sets, sets)
def test_jaccard(left, right):
    expected = [[len(a ^ b) / (len(a | b) or 1) for b in right] for a in left]
    np.testing.assert_allclose(all_pairs("jaccard", left, right), expected)


def test_single_objects():
    assert as_distance("levenshtein")("kitten", "sitting") == 3
    assert as_distance("jaccard")(np.array([1, 0, 7]), {0, 1, 2}) == pytest.approx(1 / 3)
    assert as_distance("L40")([0, 0], [1e15, 1]) == 1e15
    assert QuadraticForm([[4, 0], [0, 1]])([0, 0], [2, 3]) == pytest.approx(5)
    assert as_distance(lambda a, b: abs(a[0] - b[0]))((1, "a"), (4, "b")) == 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: as_distance("cosine"), "metric must be"),
        (lambda: Lp(0.5), "at least 1"),
        (lambda: Lp()([1, 2], [1, 2, 3]), "3 dimensions, and must have 2"),
        (lambda: Lp()([1, np.nan], [1, 2]), "NaN"),
        (lambda: QuadraticForm([[1, 2], [0, 1]]), "symmetric"),
        (lambda: QuadraticForm([[1, 2], [2, 1]]), "negative eigenvalue"),
        (lambda: as_distance("levenshtein")("a", [None]), "must be a string"),
        (lambda: as_distance("jaccard")({0.5}, {1}), "whole numbers"),
        (lambda: as_distance(lambda a, b: a - b)(1, 2), "from 0 to .* is int -1"),
        (lambda: as_distance(lambda a, b: None)(1, 2), "is None"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(VicinalError, match=cause):
        call()
