"""The reinforcement-learning environment of a causal detector: an utterance is an episode."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

FEATURES = 4
_RATES = np.array([1.0, 0.4, 0.1])[:, None, None]  # of the three running means
_SETTLED = 20  # frames in one language
_EDGES = ([-0.5, 0.0, 0.3, 0.6, 0.85], [-0.4, 0.0, 0.4], [-0.6, -0.2], [0.2, 0.9])
_SHAPE = tuple(len(edges) + 1 for edges in _EDGES)
STATES = int(np.prod(_SHAPE))


class Environment:
    """Steps all episodes at once. They are kept longest first, so the first `active` still run."""

    def __init__(self, episodes: Sequence[Floats]) -> None:
        lengths = np.array([len(scores) for scores in episodes])
        self._probabilities, self._offsets = np.exp(np.concatenate(episodes)), np.cumsum(lengths)
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        self._ends = self._offsets[order]
        self.positions = self._ends - lengths[order]  # in the episodes laid end to end
        first = self._probabilities[self.positions]
        self._means = np.stack([first] * len(_RATES))  # [rates, active, languages]
        self._current = first.argmax(axis=1)
        self._held = np.zeros(len(order))
        self._labels = np.zeros(len(self._probabilities), np.intp)

    @property
    def active(self) -> int:
        return len(self.positions)

    def features(self) -> Floats:
        """The rival's lead now, of late and for a while; and how settled the language is."""
        rows = np.arange(self.active)
        leads = self._means[:, rows, self._rivals()] - self._means[:, rows, self._current]
        return np.column_stack([*leads, np.minimum(self._held / _SETTLED, 1)])

    def step(self, switches: NDArray[np.bool_]) -> Labels:
        """Label the present frames, and move on. Returns those labels."""
        labels = self._labels[self.positions] = np.where(switches, self._rivals(), self._current)
        going = np.count_nonzero(self.positions + 1 < self._ends)
        self.positions, self._ends = self.positions[:going] + 1, self._ends[:going]
        self._current, self._held = labels[:going], np.where(switches, 0, self._held + 1)[:going]
        means = self._means[:, :going]
        self._means = means + _RATES * (self._probabilities[self.positions] - means)
        return labels

    def paths(self) -> list[Labels]:
        return np.split(self._labels, self._offsets[:-1])

    def _rivals(self) -> Labels:
        others = self._means[1].copy()
        others[np.arange(self.active), self._current] = -1
        return np.asarray(others.argmax(axis=1))


def table_states(features: Floats) -> Labels:
    """Discretise each row of features to its state in a Q-table."""
    bins = [np.searchsorted(edges, row) for edges, row in zip(_EDGES, features.T, strict=True)]
    return np.asarray(np.ravel_multi_index(bins, _SHAPE))
