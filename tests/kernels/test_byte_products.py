"""Each way to multiply bytes that this processor can run, against NumPy."""

import os
import subprocess
import sys

import pytest
from llvmlite.binding import get_host_cpu_features

CHECK = """
import numba, numpy as np
from vicinal.kernels.byte_products import *
from vicinal.kernels.lanes import load_lanes, store_lanes

@numba.njit
def run(small, signed, out):
    sums = zero_group_sums()
    sums = add_byte_products(sums, spread_fours(small, 0, 4, sums), load_lanes(signed, 0))
    store_lanes(out, 0, sums)
    low, high = nibbles(load_lanes(small, 0))
    store_lanes(out, 128, add_byte_products(zero_sums(), low, load_lanes(signed, 0)))
    store_lanes(out, 144, add_byte_products(zero_sums(), high, load_lanes(signed, 0)))

rng, out = np.random.default_rng(0), np.empty(160, np.int32)
for small, signed in [(rng.integers(0, 128, 64), rng.integers(-127, 128, 64)), (127, -127)]:
    small, signed = np.broadcast_to(small, 64), np.broadcast_to(signed, 64)
    run(small.astype(np.uint8), signed.astype(np.int8), out)
    assert (out[:128] == (small[:32].reshape(8, 4) @ signed.reshape(16, 4).T).ravel()).all()
    halves = np.array([small & 15, small >> 4]) * signed
    assert (out[128:] == halves.reshape(32, 4).sum(axis=1)).all()
"""
WAYS = [[], ["avx2"], ["avx2", "avxvnni"], ["avx512bw", "avx512vnni"]]


@pytest.mark.parametrize(
    "features", [way for way in WAYS if all(map(get_host_cpu_features().get, way))], ids=str
)
def test_every_way_gives_the_same_sums(features):
    chosen = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": ",".join(f"+{f}" for f in features),
    }
    assert subprocess.run([sys.executable, "-c", CHECK], env=os.environ | chosen).returncode == 0
