"""Log likelihoods under Kaldi's diagonal GMMs, by one matrix product for all the states.

Kaldi's own program takes each state of each frame in turn, which is several times as slow.
"""

import numpy as np

from plait.engines.hybrid.archives import Matrix, read_matrix
from plait.engines.hybrid.kaldi import Kaldi

_FIELDS = (b"<GCONSTS> ", b"<MEANS_INVVARS> ", b"<INV_VARS> ")  # in the order of the file
_FRAMES = 256  # at a time, so that the scores of all the Gaussians stay small
_FLOOR = -50.0  # against a state's best Gaussian; lower exponents are slow and add nothing


class Gmms:
    def __init__(self, kaldi: Kaldi, model: str) -> None:
        content, at = kaldi.run(f"gmm-copy --binary=true {model} -"), 0
        states: list[Matrix] = []  # each as [Gaussians, 1 + 2 * features]
        while content.find(_FIELDS[0], at) >= 0:
            fields = []
            for name in _FIELDS:
                matrix, at = read_matrix(content, content.index(name, at) + len(name))
                fields.append(matrix)
            constants, means, precisions = fields
            states.append(np.hstack([constants.T, means, -0.5 * precisions]))
        sizes = np.array(list(map(len, states)))
        # States of one size lie together, so that each group is summed as one array.
        self._groups = [(size, np.flatnonzero(sizes == size)) for size in np.unique(sizes)]
        self._weights = np.vstack([states[s] for _, group in self._groups for s in group])
        self._states = len(states)

    def log_likelihoods(self, features: Matrix) -> Matrix:
        """As [frames, states]."""
        result = np.empty((len(features), self._states), np.float32)
        for first in range(0, len(features), _FRAMES):
            frames = features[first : first + _FRAMES].T
            scores = self._weights @ np.vstack([np.ones_like(frames[:1]), frames, frames**2])
            for size, group in self._groups:
                mixtures = scores[: size * len(group)].reshape(len(group), size, -1)
                scores, best = scores[size * len(group) :], mixtures.max(axis=1)
                rest = np.exp(np.maximum(mixtures - best[:, None], _FLOOR)).sum(axis=1)
                result[first : first + _FRAMES, group] = (best + np.log(rest)).T
        return result
