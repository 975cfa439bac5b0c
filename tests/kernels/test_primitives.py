import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vicinal.kernels.hashing import find_strings, number_strings
from vicinal.kernels.strings import pack, take, take_lines
from vicinal.kernels.threads import map_threads

# Few letters and sizes around eight, so that strings share whole words and differ in the last.
STRINGS = st.lists(st.text("ab\0", max_size=19).map(str.encode) | st.binary(max_size=9))


@given(STRINGS, STRINGS)
def test_strings_are_numbered_as_by_a_dict(strings, wanted):
    numbers, found = number_strings(pack(strings).spans)
    plain = {string: number for number, string in enumerate(dict.fromkeys(strings))}
    assert numbers.tolist() == [plain[string] for string in strings]
    assert found.strings.to_list() == list(plain)
    wanted += strings
    assert find_strings(found, pack(wanted)).tolist() == [plain.get(s, -1) for s in wanted]


def test_many_similar_strings_stay_apart():
    strings = [b"a long shared beginning %d" % number for number in range(200_000)]
    numbers, _ = number_strings(pack(strings * 2).spans)
    assert numbers.tolist() == [*range(len(strings))] * 2


@given(STRINGS, st.randoms())
def test_chosen_strings_are_copied(strings, random):
    chosen = np.array(random.choices(range(len(strings)), k=len(strings)), np.uint32)
    spans = pack(strings).spans
    assert take(spans, chosen).to_list() == [strings[i] for i in chosen]
    assert take_lines(spans, chosen) == b"".join(strings[i] + b"\n" for i in chosen)


@given(st.lists(st.integers()), st.integers(1, 5))
def test_threads_keep_the_order(items, threads):
    assert map_threads(str, items, threads) == list(map(str, items))
