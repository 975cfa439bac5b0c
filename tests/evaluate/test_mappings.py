import numpy as np
import pytest
from scipy.spatial.distance import pdist

from vicinal import VicinalError
from vicinal.evaluate import Yardstick, assess, compare, distortion, smallest, stress
from vicinal.features import Vectorizer
from vicinal.mapping import LSI, CoordinateSelection, RandomProjection

POINTS = [[2, 3], [5, 4], [9, 6], [4, 7], [8, 1], [7, 2]]
NINE = (
    "human interface computer/survey user computer system response time/eps user interface system/"
    "system human system eps/user response time/trees/graph trees/"
    "graph minors trees/graph minors survey"
)


def test_the_reference_values():
    assert assess(CoordinateSelection(coordinates=[0]), POINTS)[:2] == pytest.approx(
        (0.149138, 5), abs=1e-6
    )
    matrix, lsi = Vectorizer("gensim").fit_transform(NINE.split("/")), LSI(2, solver="lanczos")
    found = assess(lsi, matrix)
    assert (found.stress, lsi.reconstruction_error(matrix)) == pytest.approx(
        (0.308105, 2.069028), abs=1e-6
    )
    assert found.distortion == pytest.approx(18.7072, abs=1e-4)
    assert (found.false_drops, found.recall) == (0, 1)


def test_hits_and_drops_by_hand():
    # Within 1, the truth pairs the first two objects, and the mapping the last three.
    found = Yardstick([[0], [1], [5], [9]], k=1, radius=1).assess_vectors([[0], [7], [7.5], [8]])
    assert (found.false_hits, found.false_drops) == (6 / 4, 2 / 4)
    assert (found.precision, found.recall, found.neighbor_recall) == (1 / 4, 2 / 4, 3 / 4)


def test_a_sample_is_near_the_whole():
    points, mapping = np.random.default_rng(0).normal(size=(1500, 30)), RandomProjection(10)
    found = assess(mapping, points)
    whole = pdist(points), pdist(mapping.transform(points))
    assert found.stress == pytest.approx(stress(*whole), rel=0.05)
    assert 1 < found.distortion <= distortion(*whole)
    assert found.false_hits > found.false_drops > 0


def test_objects_that_meet_or_part():
    assert distortion([1, 2], [0, 2]) == distortion([0, 2], [1, 2]) == np.inf
    assert (distortion([0, 2], [0, 1]), stress([0], [0])) == (1, 0)
    for true, mapped in (([1], [1, 2]), ([-1], [1]), (["a"], [1])):
        with pytest.raises(VicinalError, match="distances must be"):
            stress(true, mapped)


def test_the_smallest_setting_that_is_enough():
    random = np.random.default_rng(0)
    yardstick = Yardstick(random.normal(size=(300, 3)) @ random.normal(size=(3, 20)))
    trials = list(compare(yardstick, ["gaussian", "lsi", "selection"], [2, 3, 30]))
    assert len(trials) == 8
    assert smallest(trials, 1)[:3] == ("lsi", 3, True)
    assert smallest(trials[:2], 1) is None
