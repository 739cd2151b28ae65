"""Joining n-best lists."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from plait import Word
from plait.engines import Hypothesis
from plait.engines.nbest import concatenated

SCORES = st.lists(st.integers(-50, 0), min_size=1, max_size=4)


@given(st.lists(SCORES, max_size=4), st.integers(1, 5))
def test_concatenation_finds_the_best_of_all_combinations(scores, size):
    lists = [
        [Hypothesis((Word(f"w{n}", 0, 1, "en", 1),), score) for n, score in enumerate(row)]
        for row in scores
    ]
    totals = sorted(map(sum, product(*scores)), reverse=True)
    assert [hypothesis.score for hypothesis in concatenated(lists, size)] == totals[:size]
