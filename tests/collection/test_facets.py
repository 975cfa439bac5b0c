from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from vicinal import Collection

rows = st.fixed_dictionaries(
    {
        "id": st.sampled_from("abcdefgh"),
        "passages": st.lists(st.sampled_from(["owl", "fox"]), min_size=1, max_size=2),
        "tags": st.lists(st.sampled_from(["x", "y", "7", 7]), max_size=3),
    }
)


@given(
    st.lists(st.lists(rows, max_size=8), max_size=3),
    st.sampled_from(["", "owl"]),
    st.sampled_from([None, {"tags": "x"}]),
)
def test_counts_are_those_of_the_hits(batches, query, where):
    docs = Collection.create(language="en")
    for batch in batches:
        docs.add(batch)
    found = [
        d.metadata["tags"]
        for d in docs
        if query in d.text and (not where or "x" in d.metadata["tags"])
    ]
    total, fields = docs.facets(query, ["tags"], where=where)
    assert (total, dict(fields["tags"])) == (
        len(found),
        Counter(t for tags in found for t in set(tags)),
    )


def test_unasked_it_takes_the_fields_that_repeat():
    docs = Collection.create()
    docs.add(
        {"text": "owl", "url": f"/{n}", "year": 2000 + n % 3 // 2, "body": "long " * 99}
        for n in range(30)
    )
    assert docs.facets(most=1) == (30, {"year": [(2000, 20)]})


def test_a_flat_collection_is_mapped_as_it_is():
    angles = np.arange(5)
    points = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    docs = Collection.create()
    docs.add([{"id": n, "text": "dot"} for n in range(5)], vectors=points)
    docs.add("with no vector")
    assert pdist([point[2:] for point in docs.map()]) == pytest.approx(pdist(points), abs=1e-3)
    assert docs.map([3, "absent"]) == [docs.map()[3]]
    assert Collection.create(semantic="lsi").map() == []


@pytest.mark.parametrize("query", ["owl", "owl -fox", '"fox owl" hen', "+hen ow*", "the", "none"])
@pytest.mark.parametrize("where", [None, "n > 1", "id = 7"])
def test_keyword_facets_count_exactly_the_hits(query, where):
    words, docs = ["owl", "fox owl", "hen", "the fox", "owls"], Collection.create()
    for ids in (range(60), range(40, 90)):
        docs.add({"id": i, "passages": [words[i % 5], words[i % 3]], "n": i % 4} for i in ids)
    hits = docs.search(query, 100, where=where, syntax=True)
    total, fields = docs.facets(query, ["n"], where=where, syntax=True)
    assert (total, dict(fields["n"])) == (len(hits), Counter(hit.metadata["n"] for hit in hits))
