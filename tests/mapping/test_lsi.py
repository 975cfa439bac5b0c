import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist

from vicinal import VicinalError
from vicinal.features import Vectorizer
from vicinal.mapping import LSI

SOLVERS = ["randomized", "lanczos", "multi-pass", "one-pass"]
NINE = [
    *("human interface computer", "survey user computer system response time"),
    *("eps user interface system", "system human system eps", "user response time"),
    *("trees", "graph trees", "graph minors trees", "graph minors survey"),
]


def near(expected):
    return pytest.approx(np.array(expected), abs=1e-6)


@pytest.fixture(scope="module")
def nine():
    vectorizer = Vectorizer("gensim")
    return vectorizer.fit_transform(NINE), vectorizer


def test_the_nine_documents_weights(nine):
    matrix, vectorizer = nine
    assert matrix[0].data == near([0.577350] * 3)
    assert matrix[3].data == near([0.491826, 0.491826, 0.718481])
    assert matrix[7].data == near([0.508043, 0.695546, 0.508043])
    assert vectorizer.inverse_transform(matrix[7]) == [["graph", "minors", "trees"]]


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_nine_documents_in_two_dimensions(nine, solver):
    matrix, vectorizer = nine
    assert LSI(3, solver=solver).fit(matrix).singular_values_ == near(
        [1.593638, 1.476293, 1.191129]
    )
    lsi = LSI(2, solver=solver)
    mapped = lsi.fit_transform(matrix)
    assert mapped[:5, 0] == near([0.066008, 0.196676, 0.089926, 0.075858, 0.101503])
    assert mapped[:5, 1] == near([0.520070, 0.760956, 0.724186, 0.632055, 0.573731])
    assert mapped[5:, 0] == near([0.703211, 0.877479, 0.909862, 0.616583])
    assert mapped[5:, 1] == near([-0.161152, -0.167589, -0.140866, 0.053929])
    assert lsi.reconstruction_error(matrix) == near(2.069028)
    assert np.linalg.norm(lsi.inverse_transform(mapped) - matrix.toarray()) == near(2.069028)
    before, after = pdist(matrix.toarray()), pdist(mapped)
    assert ((after - before) ** 2).sum() / (before**2).sum() == near(0.308105)
    assert (after / before).max() * (before / after).max() == pytest.approx(18.7072, abs=1e-4)
    first, _ = lsi.topics(vectorizer.get_feature_names_out(), n_terms=2)
    assert (str(first), first.singular_value) == ("+0.70 trees +0.54 graph", near(1.593638))


@pytest.mark.parametrize(
    ("k", "decay", "leading"),
    [(9, 1, [1.593638, 1.476293]), (2, 1, [1.592741, 1.475193]), (2, 0.5, [1.589723, 1.050257])],
)
def test_the_nine_documents_in_two_chunks(nine, k, decay, leading):
    first, second = nine[0][:5], nine[0][5:]
    for lsi in (
        LSI(k, decay=decay).partial_fit(first).partial_fit(second),
        LSI(k, decay=decay).fit(first).merge(LSI(k).fit(second)),
        LSI(k, decay=decay, solver="one-pass", chunk_size=5).fit(nine[0]),
        LSI(k, decay=decay, solver="one-pass").fit(iter([first, second])),
    ):
        assert lsi.singular_values_[:2] == near(leading)


def with_spectrum(values, shape, seed=0):
    random = np.random.default_rng(seed)
    left, right = (np.linalg.qr(random.normal(size=(n, len(values))))[0] for n in shape)
    return left * values @ right.T


def fit(solver, k, matrix):
    is_streamed = solver in ("multi-pass", "one-pass")
    third = matrix.shape[0] // 3 + 1
    chunks = [matrix[first : first + third] for first in range(0, matrix.shape[0], third)]
    return LSI(k, solver=solver).fit(chunks if is_streamed else matrix)


@pytest.mark.parametrize("solver", SOLVERS)
@settings(max_examples=40)
@given(
    st.tuples(st.sampled_from([1, 7, 90, 300]), st.sampled_from([1, 5, 100, 200])),
    st.integers(0, 12),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([np.asarray, sparse.csr_array]),
    st.sampled_from([1e-30, 1e-12, 1, 1e20]),
)
def test_beyond_the_rank_all_is_zero_and_within_it_exact(solver, shape, rank, dtype, form, unit):
    values = np.linspace(3, 1, min(rank, *shape))
    matrix = (with_spectrum(values, shape) * unit).astype(dtype)
    lsi = fit(solver, 14, form(matrix))
    assert lsi.singular_values_ / unit == pytest.approx(np.pad(values, (0, 14 - len(values))), 1e-4)
    overlap = lsi.components_ @ lsi.components_.T
    assert overlap == pytest.approx(np.diag(np.arange(14) < len(values)) * 1.0, abs=1e-4)
    np.testing.assert_allclose(
        lsi.inverse_transform(lsi.transform(matrix)), matrix, atol=1e-4 * unit
    )


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("dtype", "last"), [(np.float64, 1e-11), (np.float32, 1e-4)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_steep_spectrum_keeps_its_small_values(solver, dtype, last, form):
    values = last ** (np.arange(150) / 19)
    lsi = fit(solver, 20, form(with_spectrum(values, (500, 400)).astype(dtype)))
    assert lsi.singular_values_ == pytest.approx(
        values[:20], rel=2e-2 if solver == "one-pass" else 1e-3, abs=0
    )
    assert lsi.components_ @ lsi.components_.T == pytest.approx(np.eye(20), abs=1e-4)


@pytest.fixture(scope="module")
def texts():
    """Sparse rows with the flat spectrum of real text."""
    random = np.random.default_rng(0)
    return Vectorizer().fit_transform((random.zipf(1.2, (3000, 30)) % 1500).astype(str))


@pytest.mark.parametrize(
    ("solver", "share"),
    [("randomized", 0.995), ("lanczos", 0.99999), ("multi-pass", 0.995), ("one-pass", 0.9)],
)
def test_a_flat_spectrum_s_variance_is_captured(texts, solver, share):
    best = np.linalg.eigvalsh((texts.T @ texts).toarray().astype(float))[-40:].sum()
    lsi = fit(solver, 40, texts)
    assert share <= np.square(lsi.transform(texts), dtype=float).sum() / best <= 1.00001


@pytest.mark.parametrize("solver", SOLVERS)
def test_two_runs_give_the_same_bits_on_any_threads(texts, solver):
    one, other = (LSI(70, solver=solver, threads=threads).fit(texts) for threads in (1, 3))
    assert (one.components_ == other.components_).all()
    assert (one.components_.max(axis=1) >= -one.components_.min(axis=1)).all()


def test_a_loaded_model_goes_on_learning(texts):
    lsi = LSI(5).partial_fit(texts[:1000])
    lsi.save("lsi")
    resumed = LSI.load("lsi").partial_fit(texts[1000:])
    assert (resumed.components_ == lsi.partial_fit(texts[1000:]).components_).all()


def test_one_pass_takes_no_more_memory_for_more_rows(texts):
    def peak(chunks):
        tracemalloc.start()
        LSI(10, solver="one-pass").fit(texts[:500] for _ in range(chunks))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(30) < 1.1 * peak(3)


def test_tied_values_give_the_same_vectors_twice():
    matrix = sparse.identity(300, np.float32, "csr")
    one, other = (LSI(6, solver="lanczos").fit(matrix).components_ for _ in range(2))
    assert (one == other).all()


def test_rounding_does_not_pile_up_over_many_rows():
    matrix = sparse.csr_array(np.tile(np.float32([0.3, 0.3, 0]), (2_000_000, 1)))
    assert LSI(1).fit(matrix).singular_values_ == pytest.approx([600], rel=1e-4)


@pytest.mark.parametrize("order", [1, -1])
def test_merging_precisions_invents_no_rank(order):
    matrix = with_spectrum([3, 2, 1], (40, 30))
    one, other = [LSI(6).fit(matrix.astype(dtype)) for dtype in ("f4", "f8")][::order]
    dtype = one.components_.dtype
    assert np.count_nonzero(one.merge(other).singular_values_) == 3
    assert one.components_.dtype == dtype


@pytest.mark.parametrize("terms", [pd.Series(["a", "b"], index=[1, 0]), {"b": 1, "a": 0}])
def test_terms_are_taken_by_their_columns(terms):
    assert LSI(1).fit(np.diag([2, 1])).topics(terms)[0].terms == [("a", 1)]


def named(columns):
    return LSI(1).fit(pd.DataFrame(np.eye(2), columns=list(columns)))


class Dwindling:
    def __init__(self):
        self.chunks = [np.eye(3)] * 3

    def __iter__(self):
        self.chunks = self.chunks[1:]
        return iter(self.chunks)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: named("ab").merge(named("ba")), "differ in their names"),
        (lambda: LSI().fit(np.eye(2) * 1e200), "too large"),
        (lambda: LSI(0).fit(np.eye(2)), "n_components must be"),
        (lambda: LSI(solver="qr").fit(np.eye(2)), "solver must be one of"),
        (lambda: LSI(decay=2).fit(np.eye(2)), "decay must be"),
        (lambda: LSI().fit([np.eye(2)] * 2), "needs solver"),
        (lambda: LSI(solver="multi-pass").fit(iter([np.eye(2)])), "only once"),
        (lambda: LSI(solver="multi-pass").fit(Dwindling()), "gave 6 rows, and then 3"),
        (lambda: LSI(solver="one-pass").fit(iter([])), "no rows"),
        (lambda: LSI(solver="one-pass").fit([np.eye(2), np.eye(3)]), "3 features"),
        (lambda: LSI().fit(np.eye(2)).merge(LSI().fit(np.eye(3))), "2 features, and others 3"),
        (lambda: LSI(2).fit(np.eye(2)).inverse_transform(np.eye(3)), "3 coordinates"),
        (lambda: LSI().fit(np.eye(2)).topics(["a"]), "1 terms for 2"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(VicinalError, match=cause):
        call()
