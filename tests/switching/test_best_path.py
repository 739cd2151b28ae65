from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plait.switching import best_path, best_paths


@pytest.mark.parametrize("seed", range(20))
def test_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    scores, costs = random.normal(size=(6, 3)), random.uniform(0, 2, size=6)

    def total(path):
        return scores[range(6), path].sum() - costs[1:][np.diff(path) != 0].sum()

    assert best_path(scores, costs) == list(max(product(range(3), repeat=6), key=total))


@given(st.lists(st.integers(0, 4), max_size=4), st.integers(0, 999))
def test_many_sequences_at_once_equal_brute_force(lengths, seed):
    random = np.random.default_rng(seed)
    offsets = np.cumsum([0, *lengths])
    scores, transitions = random.normal(size=(offsets[-1], 3)), random.normal(size=(3, 3))

    def best(rows):
        def total(path):
            steps = sum(transitions[pair] for pair in pairwise(path))
            return steps + sum(row[label] for row, label in zip(rows, path, strict=True))

        return max(product(range(3), repeat=len(rows)), key=total)

    expected = [label for first, last in pairwise(offsets) for label in best(scores[first:last])]
    assert best_paths(scores, offsets, transitions).tolist() == expected


@given(st.integers(0, 999))
def test_a_long_sequence_has_the_path_that_a_plain_search_finds(seed):
    scores = np.random.default_rng(seed).normal(scale=3, size=(500, 3))
    found = best_paths(scores, np.array([0, 500]), 2 * (np.eye(3) - 1))
    assert found.tolist() == best_path(scores, 2)
