import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from vicinal import VicinalError
from vicinal.mapping import CoordinateSelection, RandomProjection

POINTS = np.array([(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)])


@pytest.mark.parametrize("kind", ["gaussian", "sparse", "sign"])
def test_distances_stay_about_the_same(kind):
    rows = np.random.default_rng(0).random((40, 3000))
    ratios = pdist(RandomProjection(1000, kind=kind).fit_transform(rows)) / pdist(rows)
    assert ratios == pytest.approx(1, abs=0.1)
    assert ratios.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("kind", "values", "chances"),
    [("sparse", [-(3**0.5), 0, 3**0.5], [1 / 6, 2 / 3, 1 / 6]), ("sign", [-1, 1], [0.5, 0.5])],
)
def test_entries_have_their_values_and_chances(kind, values, chances):
    components = RandomProjection(100, kind=kind).fit(np.ones((1, 1000))).components_
    found, counts = np.unique(components * 10, return_counts=True)
    assert (found, counts / 1e5) == (pytest.approx(values), pytest.approx(chances, abs=0.01))


def test_the_seed_alone_decides_the_directions():
    one, same, other = (RandomProjection(random_state=n).fit(POINTS).components_ for n in (1, 1, 2))
    assert (one == same).all()
    assert (one != other).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_coordinate_that_varies_most_is_kept(form):
    assert CoordinateSelection(1).fit(form(POINTS[:, ::-1])).coordinates_.tolist() == [1]


def test_one_coordinate_of_the_six_points():
    before, after = pdist(POINTS), pdist(CoordinateSelection(coordinates=[0]).fit_transform(POINTS))
    assert ((after - before) ** 2).sum() / (before**2).sum() == pytest.approx(0.149138, abs=1e-6)
    assert (after / before).max() * (before / after).max() == pytest.approx(5)


@pytest.mark.parametrize(
    "options", [{"n_components": 3}, {"coordinates": [0, 0]}, {"coordinates": [2]}]
)
def test_coordinates_that_do_not_exist_are_refused(options):
    with pytest.raises(VicinalError, match=next(iter(options))):
        CoordinateSelection(**options).fit(POINTS)


def test_a_large_mean_is_not_taken_for_variance():
    rows = np.random.default_rng(0).normal([1e4, 0], [1, 3], (400_000, 2)).astype(np.float32)
    assert CoordinateSelection(1).fit(rows).coordinates_.tolist() == [1]
