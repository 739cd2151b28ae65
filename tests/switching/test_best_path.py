from itertools import product

import numpy as np
import pytest

from plait.switching import best_path


@pytest.mark.parametrize("seed", range(20))
def test_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    scores, costs = random.normal(size=(6, 3)), random.uniform(0, 2, size=6)

    def total(path):
        return scores[range(6), path].sum() - costs[1:][np.diff(path) != 0].sum()

    assert best_path(scores, costs) == list(max(product(range(3), repeat=6), key=total))
