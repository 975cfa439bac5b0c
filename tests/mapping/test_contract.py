"""What every estimator must do."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from vicinal import VicinalError
from vicinal.features import Vectorizer
from vicinal.mapping import LSI, CoordinateSelection, RandomProjection

MAPPINGS = [
    *(LSI(2, solver=solver) for solver in ("randomized", "lanczos", "multi-pass", "one-pass")),
    *(RandomProjection(70, kind=kind) for kind in ("gaussian", "sparse", "sign")),
    CoordinateSelection(2),
]
TEXTS = [
    "owls hunt mice",
    "an owl hunts",
    "owl at night",
    "bake bread",
    "bread rises",
    "baking bread",
]


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@pytest.mark.parametrize("mapping", MAPPINGS, ids=repr)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.filterwarnings("ignore:Can't check dok sparse matrix")
def test_scikit_learn_s_checks(mapping):
    results = estimator_checks.check_estimator(mapping)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    "check",
    [
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "estimator_cloneable",
        "estimator_repr",
        "valid_tag_types",
        "mixin_order",
        "do_not_raise_errors_in_init_or_set_params",
    ],
)
def test_those_of_them_that_apply_to_text(check):
    assert getattr(estimator_checks, f"check_{check}")("Vectorizer", Vectorizer()) is None


@pytest.mark.parametrize("mapping", MAPPINGS, ids=repr)
def test_a_pipeline_learns_and_can_be_searched_and_copied(mapping):
    pipeline = make_pipeline(Vectorizer(), clone(mapping), KNeighborsClassifier(1))
    search = GridSearchCV(
        pipeline, {"vectorizer__tf": ["log", "binary"]}, cv=3, error_score="raise"
    )
    best = copy.deepcopy(search.fit(TEXTS, [0, 0, 0, 1, 1, 1]).best_estimator_)
    assert best.predict(["an owl hunts at night", "bake bread that rises"]).tolist() == [0, 1]
    assert len(best[:2].get_feature_names_out()) == mapping.n_components


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("mapping", MAPPINGS, ids=repr)
def test_sparse_and_dense_rows_are_multiplied_by_the_components(mapping, dtype):
    rows = sparse.random(9000, 300, 0.01, "csc", dtype, rng=0)
    fitted = clone(mapping).fit(rows)
    expected = rows.toarray() @ dense(fitted.components_).T
    for given in (rows, rows.toarray()):
        mapped = dense(fitted.transform(given))
        assert mapped.dtype == dtype
        np.testing.assert_allclose(mapped, expected, atol=1e-5)


@pytest.mark.parametrize(
    "estimator", [Vectorizer("hse-bm25", stop_words={"an"}), *MAPPINGS], ids=repr
)
def test_what_is_saved_loads_the_same_and_damage_is_noticed(estimator):
    given = TEXTS if isinstance(estimator, Vectorizer) else Vectorizer().fit_transform(TEXTS)
    fitted, path = clone(estimator).fit(given), Path("saved")
    fitted.save(path)
    loaded = type(estimator).load(path)
    assert (dense(loaded.transform(given)) == dense(fitted.transform(given))).all()
    assert (dense(clone(loaded).fit_transform(given)) == dense(fitted.transform(given))).all()
    assert list(Path().iterdir()) == [path]
    with pytest.raises(VicinalError, match=f"holds a {type(estimator).__name__}"):
        (RandomProjection if isinstance(estimator, LSI) else LSI).load(path)
    whole = path.read_bytes()
    for damaged in (whole[:-1], whole[:-99] + b"\xff" + whole[-98:], b""):
        path.write_bytes(damaged)
        with pytest.raises(VicinalError, match=r"damaged|not saved by vicinal"):
            type(estimator).load(path)


@pytest.mark.parametrize("mapping", MAPPINGS, ids=repr)
def test_bad_rows_are_refused_before_a_kernel_sees_them(mapping):
    fitted, bad = clone(mapping).fit(np.eye(3)), np.eye(3)
    bad[2, 1] = np.nan
    outside = sparse.csr_matrix(np.eye(3))
    outside.indices[1] = 10**6
    cases = [(bad, "row 2"), (sparse.csr_matrix(bad), "row 2"), (np.eye(4), "4 features")]
    for rows, cause in [*cases, (outside, "indices")]:
        with pytest.raises(VicinalError, match=cause):
            fitted.transform(rows)


@pytest.mark.parametrize("mapping", MAPPINGS, ids=repr)
def test_a_failed_fit_changes_nothing(mapping):
    fitted = clone(mapping).fit(np.eye(3))
    before = fitted.transform(np.eye(3))
    with pytest.raises(VicinalError, match="NaN"):
        fitted.fit(np.full((2, 9999), np.nan))
    assert (fitted.transform(np.eye(3)) == before).all()


def test_settings_from_pandas_and_numpy_can_be_saved():
    Vectorizer(stop_words=pd.Series(["owl"]), dtype=np.float64).fit(TEXTS).save("a")
    RandomProjection(np.int64(2), random_state=np.random.RandomState(0)).fit(np.eye(3)).save("b")
    assert (Vectorizer.load("a").stop_words, RandomProjection.load("b").n_components) == (
        ["owl"],
        2,
    )
