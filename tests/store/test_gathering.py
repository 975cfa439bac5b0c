"""The compiled reading of stretches, against the LZ4 library and against whole documents."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vicinal import Collection
from vicinal.collection import listing
from vicinal.errors import DamagedError
from vicinal.kernels.strings import pack
from vicinal.store.arrays import ArrayFile, lay_out, prefixed
from vicinal.store.blocks import checksums_of
from vicinal.store.gathering import Gatherer
from vicinal.store.records import Records, RecordWriter

runs = st.tuples(st.binary(min_size=1, max_size=40), st.sampled_from([1, 1, 2, 7, 300]))
contents = st.lists(runs, max_size=30).map(lambda found: b"".join(unit * n for unit, n in found))


def stored(content, name):
    (writer := RecordWriter(name)).add(pack([content]))
    pieces = lay_out(prefixed(name, writer.arrays()), {})
    return Records(ArrayFile("file", bytearray().join(pieces)), name, 1)


def read(tables, stretches):
    size = sum(end - start for _, start, end in stretches)
    return Gatherer(tables).read(np.array(stretches, np.int64).reshape(2, -1, 3), size).to_list()


@settings(max_examples=200)
@given(contents, contents, st.data())
def test_any_stretches_are_those_of_the_content(first, second, data):
    both, stretches = (first, second), []
    for table in data.draw(st.lists(st.integers(0, 1), min_size=6, max_size=6)):
        ends = data.draw(st.tuples(*[st.integers(0, len(both[table]))] * 2))
        stretches.append((table, *sorted(ends)))
    tables = [stored(first, "texts"), stored(second, "metadata")]
    assert (tables[0][0], tables[1][0]) == both == tuple(t.read_all().at(0) for t in tables)
    assert read(tables, stretches) == [both[table][start:end] for table, start, end in stretches]


def noisy_tables():
    random, content = np.random.default_rng(0), b"hedgehogs sleep all winter, owls do not. " * 500
    for _ in range(300):
        table = stored(content, "texts")
        data = table.blocks.data[: table.blocks.block_bounds[-1]]
        data[random.integers(len(data), size=3)] += random.integers(1, 80, 3, np.uint8)
        yield table


@pytest.mark.parametrize(
    "way", [lambda t: read([t], [(0, 0, 5), (0, 0, t.size)]), lambda t: t[0], Records.read_all]
)
def test_noise_is_refused(way):
    for table in noisy_tables():
        with pytest.raises(DamagedError):
            way(table)


def test_noise_with_the_right_checksums_crashes_nothing():
    refused = 0
    for table in noisy_tables():
        table.blocks.checksums[:] = checksums_of(table.blocks.data, table.blocks.block_bounds)
        try:
            assert len(table[0]) == table.size
        except DamagedError:
            refused += 1
    assert 50 < refused < 300


@pytest.mark.parametrize("at_once", [1, 1 << 20])
def test_dicts_show_what_hits_do(monkeypatch, at_once):
    monkeypatch.setattr(listing, "_AT_ONCE", at_once)
    docs = Collection.create()
    docs.add({"id": "a", "title": "Owls", "text": "An owl hunts.", "tags": ("x", 1)})
    far = {"text": "Here is the owl.", "heading": "End", "page": 9}
    docs.add([{"id": "b", "passages": ["Of nothing. " * 2000, far]}, "owl " * 5000])
    hits = docs.search("owl")
    assert len(hits) == 3
    for row, hit in zip(hits.to_dicts(), hits, strict=True):
        assert tuple(map(tuple, row.pop("highlights"))) == hit.snippet.highlights
        assert row == {
            name: getattr(hit.passage if name in ("heading", "page", "line") else hit, name)
            for name in row
        }
