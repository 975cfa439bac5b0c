import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from vicinal import VicinalError
from vicinal.evaluate import spearman


@given(st.integers(2, 30).flatmap(lambda size: st.permutations(range(size))))
def test_spearman_agrees_with_scipy(order):
    assert spearman(sorted(order), order) == pytest.approx(spearmanr(sorted(order), order)[0])


@pytest.mark.parametrize(
    ("one", "other", "cause"),
    [("ab", "ac", "only one"), ("aab", "aba", "twice"), ("a", "a", "two")],
)
def test_rankings_that_cannot_be_compared_are_refused(one, other, cause):
    with pytest.raises(VicinalError, match=cause):
        spearman(one, other)
