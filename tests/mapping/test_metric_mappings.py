import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from vicinal import VicinalError
from vicinal.evaluate import assess
from vicinal.mapping import (
    LSI,
    CoordinateSelection,
    FastMap,
    MetricMap,
    PivotTable,
    RandomProjection,
    SparseMap,
)

from spaces import SPACES, around_a_clock, cases, mappings_for

POINTS = np.array([[2, 3], [5, 4], [9, 6], [4, 7], [8, 1], [7, 2]])
WORDS = ["owl", "bowl", "fowl", "owls", "hedge", "hedgehog", "ledge", "wedge", "", "ёж"]
KINDS = [PivotTable, FastMap, MetricMap, SparseMap]


@settings(max_examples=400)
@given(cases())
def test_what_claims_to_be_contractive_is_so_for_unseen_objects_too(case):
    space, objects, others, mapping = case
    both = objects[:8] + others
    mapped = mapping.fit(space.pack(objects)).transform(space.pack(both))
    delta = mapping.mapped_distance(space.metric)
    points = delta.collect("points", mapped)
    true = np.array([[space.oracle(a, b) for a in both] for b in both])
    assert (delta.matrix(points, points, 1) <= true + 1e-6 * abs(mapped).max()).all()
    assert mapping.contractive_under


def test_what_each_claims():
    def claims(mapping):
        return [mapping.is_contractive(each) for each in ("euclidean", "manhattan", "levenshtein")]

    assert claims(LSI()) == claims(FastMap()) == claims(PivotTable()) == [True, False, False]
    assert claims(CoordinateSelection()) == [True, True, False]
    assert claims(PivotTable(2, "levenshtein")) == [False, False, True]
    for mapping in (RandomProjection(), MetricMap(), SparseMap()):
        assert (mapping.contractive_under, any(claims(mapping))) == (None, False)
    assert not FastMap(2, "levenshtein").is_contractive()


def test_fastmap_has_the_reference_values():
    expected = [0, 3.151354, 7.615773, 3.413967, 4.727032, 4.201806]
    assert FastMap(1).fit_transform(POINTS).ravel() == pytest.approx(expected, abs=1e-6)
    assert FastMap(1).fit(POINTS).transform(POINTS).ravel() == pytest.approx(expected, abs=1e-6)
    assert assess(FastMap(2), POINTS).stress == pytest.approx(0, abs=1e-20)
    assert not FastMap(5).fit_transform(POINTS)[:, 2:].any()


def test_metricmap_keeps_euclidean_distances_and_signs_others():
    assert pdist(MetricMap(2).fit_transform(POINTS)) == pytest.approx(pdist(POINTS))
    mapping = MetricMap(9, "levenshtein")
    assert assess(mapping, WORDS).stress == pytest.approx(0, abs=1e-20)
    assert -1 in mapping.signs_


@pytest.mark.parametrize("contractive", [False, True])
def test_sparsemap_finds_the_nearest_member_of_each_set_in_fewer_calls(contractive):
    points, unseen = np.random.default_rng(0).normal(size=(2, 300, 3))
    mapping = SparseMap(12, contractive=contractive).fit(points)
    to_members, before = cdist(unseen, mapping._references.items), mapping.distance_calls
    exact = np.column_stack([to_members[:, row > 0].min(axis=1) for row in mapping._members])
    found = mapping.transform(unseen)
    assert mapping.distance_calls - before < to_members.size * 0.8
    assert (found >= exact - 1e-12).all()
    assert np.isclose(found, exact).mean() >= (1 if contractive else 0.7)


def test_chosen_pivots_bound_better_than_random_ones():
    random = np.random.default_rng(0)
    points = random.normal(size=(3000, 5))
    chosen = pdist(PivotTable(6).fit(points).transform(points[:300]), "chebyshev").mean()
    drawn = [
        pdist(cdist(points[:300], random.choice(points, 6)), "chebyshev").mean() for _ in range(20)
    ]
    assert chosen > max(drawn)


@pytest.mark.parametrize("kind", KINDS)
def test_calls_are_counted_and_grow_with_the_objects_only(kind):
    calls = []
    mapping = kind(3, lambda a, b: calls.append(1) or abs(a - b) ** 0.5).fit(range(100))
    assert mapping.distance_calls == (before := len(calls)) > 0
    assert mapping.transform(range(1000)).shape == (1000, 3)
    assert mapping.distance_calls == len(calls) <= before + 1000 * 12


@settings(max_examples=60)
@given(st.sampled_from(SPACES), st.integers(0, 7), st.data())
def test_saving_and_fitting_again_change_nothing(space, number, data):
    objects = space.pack(data.draw(st.lists(space.items, min_size=1, max_size=9)))
    mapping = mappings_for(space.metric, 3)[number]
    expected = mapping.fit_transform(objects)
    mapping.save("saved")
    given_again = {"metric": space.metric} if space.metric is around_a_clock else {}
    for twin in (type(mapping).load("saved", **given_again), clone(mapping).fit(objects)):
        np.testing.assert_allclose(twin.transform(objects), expected, 0, 1e-9 * abs(expected).max())


@pytest.mark.parametrize("kind", KINDS)
def test_a_pipeline_learns_from_strings(kind):
    pipeline = make_pipeline(kind(4, "levenshtein"), KNeighborsClassifier(1))
    assert pipeline.fit(WORDS[:8], [0] * 4 + [1] * 4).predict(["howl", "sledge"]).tolist() == [0, 1]


def test_a_function_is_not_saved_and_is_asked_for():
    PivotTable(2, around_a_clock).fit(range(12)).save("saved")
    with pytest.raises(VicinalError, match="load it with metric="):
        PivotTable.load("saved")
    with pytest.raises(VicinalError, match="another metric"):
        PivotTable.load("saved", metric="levenshtein")
    with pytest.raises(VicinalError, match="cannot be saved"):
        PivotTable(2, lambda a, b: 1).fit([object()]).save("other")


@pytest.mark.parametrize("kind", KINDS)
def test_a_failed_fit_names_the_cause_and_changes_nothing(kind):
    mapping = kind(2, "levenshtein").fit(WORDS)
    before = mapping.transform(WORDS)
    for objects, cause in (([], "no objects"), ("owl", "must be a list"), (["a", 1], "a string")):
        with pytest.raises(VicinalError, match=cause):
            mapping.fit(objects)
    assert np.array_equal(mapping.transform(WORDS), before)
