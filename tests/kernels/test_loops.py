"""Steps that only kernels call, each behind a small kernel of its own."""

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vicinal.kernels.topk import keep_best, key_row, key_score, make_key
from vicinal.postings.packing import pack, unpack

run_keep_best = numba.njit(lambda keys, k: keep_best(keys, len(keys), k))
run_make_key = numba.njit(lambda score, row: make_key(np.float32(score), row))
run_read_key = numba.njit(lambda key: (key_score(key), key_row(key)))
run_pack = numba.njit(lambda values, out: pack(values, len(values), out, np.int64(3)))
run_unpack = numba.njit(lambda data, out, count: unpack(data, np.int64(3), out, count))

HITS = st.tuples(st.floats(allow_nan=False, width=32).filter(bool), st.integers(0, 2**32 - 1))


@given(st.lists(HITS))
def test_keys_sort_by_score_and_then_row(hits):
    keys = sorted(run_make_key(*hit) for hit in hits)
    assert [run_read_key(key) for key in keys] == sorted(hits, key=lambda hit: (-hit[0], hit[1]))


@given(st.lists(st.integers(0, 2**62), min_size=1, max_size=300, unique=True), st.data())
def test_the_best_keys_are_kept(keys, data):
    k, array = data.draw(st.integers(1, len(keys))), np.array(keys)
    assert run_keep_best(array, k) == sorted(keys)[k - 1]
    assert sorted(array[:k]) == sorted(keys)[:k]


@given(st.integers(0, 56), st.integers(0, 400), st.integers(0, 99))
def test_packed_values_come_back(width, count, seed):
    values = np.random.default_rng(seed).integers(0, 1 << width, count)
    data, out = np.full(8 * count + 64, 0xAA, np.uint8), np.empty(count, np.int64)
    end = run_pack(values, data)
    assert end <= 3 + count * width / 8 + 2 * (count // 128 + 1)
    assert run_unpack(data[: end + 8], out, count) == end
    assert out.tolist() == values.tolist()
    if count:
        assert run_unpack(data[: end + 7], out, count) == -1
        assert run_unpack(data, out[1:], count) == -1
