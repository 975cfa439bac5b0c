"""The steps of approximate search, each against NumPy."""

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vicinal.kernels.pinning import Pinned
from vicinal.kernels.topk import split_keys
from vicinal.neighbors import beams
from vicinal.neighbors.estimating import Desk, take_points
from vicinal.neighbors.forest_building import LEAF_SIZE, grow
from vicinal.neighbors.graph_building import link
from vicinal.neighbors.graph_walking import walk
from vicinal.neighbors.panels import Panels, multiply
from vicinal.neighbors.sketch import Draft


def draft_of(size, width):
    vectors = np.random.default_rng(0).normal(size=(size, width))
    return vectors, Draft.of(vectors, vectors.mean(axis=0), np.random.default_rng(0), 2)


@given(st.integers(1, 9), st.integers(1, 70), st.integers(1, 130))
def test_panels_multiply_as_numpy_does(count, size, width):
    rng = np.random.default_rng(0)
    rows, matrix = rng.random((count, size), np.float32), rng.random((size, width), np.float32)
    panels = Panels.of(matrix)
    multiply(
        rows.ravel(), count, panels, (out := np.empty((count, len(panels.steps)), "f4")).ravel()
    )
    np.testing.assert_allclose(panels.columns(width).T, matrix, atol=1 / 250)
    np.testing.assert_allclose(out[:, :width], rows @ panels.columns(width).T, 1e-5)


@numba.njit
def fill_beam(beam, measures):
    beams.clear(beam)
    for node in range(len(measures)):
        beams.insert(beam, measures[node], node)


@given(st.lists(st.integers(-20, 20), max_size=99), st.sampled_from([16, 48]))
def test_a_beam_keeps_the_least_in_order(measures, places):
    fill_beam(beam := beams.new_beam(places), np.array(measures, np.float32))
    kept = beam[beams.BLOCK :]
    nodes = split_keys(kept[kept != beams.VACANT])[0] >> 1
    assert nodes.tolist() == np.argsort(measures, stable=True)[:places].tolist()


def test_a_long_walk_sees_every_node_and_its_estimates_have_little_noise_and_no_bias():
    vectors, draft = draft_of(500, 100)
    links, desk = Pinned(link(draft, 32, np.random.default_rng(0), 2)), Desk(draft.sketch)
    query = np.random.default_rng(1).normal(size=(1, 100))
    take_points(desk.address, query, False)
    walk(desk.address, links.address, 500, beam := desk.beams(1, 500))
    keys, scores = split_keys(beam[0, beams.BLOCK :][:500])
    rows, (mean, (scale,), _) = draft.sketch.rows[keys >> 1], draft.sketch.projection
    estimates = -scores / scale**2 + np.square(query - mean).sum()
    ratios = estimates / np.square(vectors[rows] - query).sum(axis=1)
    assert sorted(rows) == list(range(500))
    assert abs(ratios.mean() - 1) < 0.005
    assert ratios.std() < 0.015


def test_each_tree_has_every_node_on_the_side_of_its_planes():
    heads = draft_of(700, 5)[1].heads
    nodes, firsts, lasts, forks, normals, offsets = grow(heads, 3, np.random.default_rng(0), 2)
    assert (np.sort(nodes.reshape(3, -1)) == np.arange(700)).all()
    assert (lasts - firsts)[forks < 0].max() <= LEAF_SIZE
    for fork, normal in enumerate(normals.reshape(len(offsets), -1)):
        left, right = (nodes[firsts[b] : lasts[b]] for b in (3 + 2 * fork, 4 + 2 * fork))
        assert (heads[left] @ normal).max() - 1e-6 <= -offsets[fork]
        assert (heads[right] @ normal).min() + 1e-6 >= -offsets[fork]
