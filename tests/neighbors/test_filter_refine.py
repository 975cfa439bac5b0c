import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from vicinal import VicinalError
from vicinal.mapping import LSI, CoordinateSelection, FastMap, PivotTable, RandomProjection
from vicinal.neighbors import FilterRefine, Flat

from spaces import around_a_clock, cases


def scan(space, objects, query, allowed):
    distances = np.array([space.oracle(query, each) for each in objects], np.float32)
    order = [row for row in distances.argsort(stable=True) if allowed[row]]
    return order, distances[order]


@settings(max_examples=600)
@given(cases(), st.integers(1, 5), st.randoms(use_true_random=False))
def test_it_equals_a_scan(case, k, random):
    space, objects, others, mapping = case
    index = FilterRefine.build(space.pack(objects), mapping, space.metric)
    queries, allowed = others + objects[:1], np.array([random.random() < 0.9 for _ in objects])
    ids, distances = index.search(space.pack(queries), k, allowed=allowed)
    for number, query in enumerate(queries):
        order, expected = scan(space, objects, query, allowed)
        assert (ids[number].tolist(), distances[number].tolist()) == (
            order[:k],
            expected[:k].tolist(),
        )
        radius = float(random.choice(expected)) if order else 1
        (found,) = index.within(space.pack([query]), radius, allowed=allowed)
        assert found.ids.tolist() == order[: (expected <= radius).sum()]


@given(cases(are_contractive=False))
def test_another_mapping_must_be_asked_for_as_approximate(case):
    space, objects, others, mapping = case
    with pytest.raises(VicinalError, match="approximate=True"):
        FilterRefine.build(space.pack(objects), mapping, space.metric)
    index = FilterRefine.build(space.pack(objects), mapping, space.metric, approximate=True)
    order, expected = scan(space, objects, others[0], [True] * len(objects))
    assert index.search(space.pack(others), 3, effort=len(objects)).ids[0].tolist() == order[:3]
    near = index.within(space.pack(others), expected[0] * 2)[0]
    assert set(near.ids) <= set(order[: (expected <= expected[0] * 2).sum()])


@pytest.mark.parametrize("metric", ["euclidean", lambda a, b: np.linalg.norm(a - b)])
def test_it_measures_just_those_whose_bounds_leave_them_a_chance(metric):
    points, queries = np.split(np.random.default_rng(0).normal(size=(3020, 7)), [3000])
    index = FilterRefine.build(points, PivotTable(3, metric))
    ids, distances = index.search(queries, 5)
    calls = index.distance_calls - 3 * len(queries)
    bounds = cdist(*map(index.mapping.transform, (queries, points)), "chebyshev")
    assert np.array_equal(ids, Flat.build(points).search(queries, 5).ids)
    assert (
        (bounds <= distances[:, -1:]).sum() <= calls <= (bounds <= distances[:, -1:] + 1e-4).sum()
    )
    before = index.distance_calls
    index.within(queries[0], 1.5)
    assert index.distance_calls - before == 3 + (bounds[0] <= 1.5).sum()


def test_equal_strings_and_ties_cost_no_calls():
    index = FilterRefine.build(["owl"] * 5000, PivotTable(2, "levenshtein"))
    assert index.search("bowl", 2).ids.tolist() == [0, 1]
    assert index.distance_calls == 2 + 2


def test_effort_limits_the_calls_of_an_approximate_search():
    points = np.random.default_rng(0).normal(size=(2000, 40))
    index = FilterRefine.build(points, RandomProjection(20), approximate=True)
    assert index.search(points[:9] + 0.01, 1, effort=7).ids.ravel().tolist() == list(range(9))
    assert index.distance_calls == 9 * 7


@settings(max_examples=60)
@given(cases())
def test_saving_changes_nothing(case):
    space, objects, others, mapping = case
    index = FilterRefine.build(space.pack(objects), mapping, space.metric)
    index.save("saved")
    loaded = FilterRefine.load("saved", space.metric if space.metric is around_a_clock else None)
    assert np.array_equal(loaded.search(space.pack(others)), index.search(space.pack(others)))


def test_it_keeps_its_own_objects_and_mapping():
    points = np.random.default_rng(0).normal(size=(100, 5))
    unfitted, fitted = LSI(2), FastMap(2).fit(points[:10])
    indexes = [FilterRefine.build(points, mapping) for mapping in (unfitted, fitted)]
    query = points[7].copy()
    points[:] = 0
    fitted.fit(points)
    assert [index.search(query, 1).ids.tolist() for index in indexes] == [[7], [7]]
    assert not hasattr(unfitted, "singular_values_")
    assert indexes[0].search([], 3).ids.shape == (0, 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: FilterRefine.build([[1]], "lsi"), "mapping must be"),
        (lambda: FilterRefine.build([[1]], LSI(1), "manhattan"), "not contractive under manhattan"),
        (lambda: FilterRefine.build(["a"], LSI(1), "levenshtein", approximate=True), "a matrix"),
        (lambda: FilterRefine.build([[1]], PivotTable(), "manhattan"), "another metric"),
        (lambda: FilterRefine.build([[1, 2]], CoordinateSelection(1)).search([1]), "must have 2"),
        (lambda: FilterRefine.build([[1, 2]], LSI(1).fit([[1, 2, 3]])), "must have 3"),
        (lambda: FilterRefine.build([[1]], LSI(1)).search([1], 0), "k must be"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(VicinalError, match=cause):
        call()


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e10), (1e-15, 0), (1e-6, 1e6)])
def test_fastmap_stays_exact_far_from_what_it_was_fitted_to(scale, shift):
    points = np.random.default_rng(0).normal(size=(500, 6))
    index = FilterRefine.build(far := points + shift, FastMap(6).fit(points * scale))
    assert np.array_equal(
        index.search(far[:30] + 0.1, 5), Flat.build(far).search(far[:30] + 0.1, 5)
    )


def test_a_mapping_whose_metric_was_changed_is_refused():
    mapping = PivotTable(1, "manhattan").fit([[1, 2]]).set_params(metric="chebyshev")
    with pytest.raises(VicinalError, match="fit it again"):
        FilterRefine.build([[1, 2]], mapping)
