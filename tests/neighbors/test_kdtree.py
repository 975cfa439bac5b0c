import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vicinal import VicinalError
from vicinal.neighbors import KDTree


def shape(node):
    if node is None:
        return "-"
    return f"{node.row}({shape(node.left)}, {shape(node.right)})".removesuffix("(-, -)")


def sorted_shape(points, rows, depth=0):
    if not rows:
        return "-"
    rows, middle = sorted(rows, key=lambda row: points[row][depth % 3]), len(rows) // 2
    left, right = (sorted_shape(points, r, depth + 1) for r in (rows[:middle], rows[middle + 1 :]))
    return f"{rows[middle]}({left}, {right})".removesuffix("(-, -)")


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=60))
def test_the_shape_is_that_of_a_stable_sort_at_each_level(points):
    tree = KDTree.build(points, leaf_size=1, split="rotation")
    assert shape(tree.root) == sorted_shape(points, range(len(points)))


def test_one_descent_misses_what_backtracking_finds():
    points = [(-0.26, -0.26), (0, -0.51), (-0.51, 0), (0, -0.26), (0, 0)]
    tree = KDTree.build(points, leaf_size=1, split="rotation")
    assert shape(tree.root) == "1(2(0, -), 4(3, -))"
    assert np.ravel(tree.descend([-0.1, -0.2])) == pytest.approx([0, 0.170880], abs=1e-6)
    assert np.ravel(tree.search([-0.1, -0.2], 1)) == pytest.approx([3, 0.116619], abs=1e-6)
    assert tree.descend([[0, -1], [1, 1]]).ids.tolist() == [[0], [4]]  # a tie; a missing child


def test_splitting_by_variance():
    tree = KDTree.build([(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)], leaf_size=1)
    assert shape(tree.root) == "5(1(0, 3), 2(4, -))"
    assert tree.descend([3, 5]).ids.tolist() == [3]
    ids, distances = tree.search([3, 5], 3)
    assert (ids.tolist(), distances) == ([0, 1, 3], pytest.approx([5**0.5] * 3))


def test_a_gap_is_compared_with_a_distance_of_its_own_kind():
    tree = KDTree.build([(-5, 0), (4, 1), (4, 0)], leaf_size=1, split="rotation")
    assert np.ravel(tree.search([0, 0], 1)).tolist() == [2, 4]


def test_a_descent_to_a_large_leaf_takes_its_nearest():
    tree = KDTree.build(np.arange(100)[:, None], leaf_size=50)
    assert tree.descend([[7.2], [49.9], [50.1]]).ids.tolist() == [[7], [49], [50]]
    with pytest.raises(VicinalError, match="leaf_size=1"):
        _ = tree.root
