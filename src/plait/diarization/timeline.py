"""The result of diarization: who probably speaks, at any time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plait.diarization.clustering import Matrix
from plait.diarization.excerpts import Excerpt, Times

# In seconds.
_REACH = 10.0  # no excerpt outlasts its window
_AS_NEAR = 0.05


@dataclass(frozen=True)
class Timeline:
    """One channel's excerpts in order of time, and the probability that each is each speaker's."""

    starts: Times
    ends: Times
    probabilities: Matrix  # [excerpts, speakers]

    def shares(self, start: float, end: float) -> Matrix:
        """Each speaker's share of a stretch of time. Where nobody speaks, the nearest count."""
        first, last = np.searchsorted(self.starts, [start - _REACH, end])
        near = slice(max(0, first - 1), last + 2)
        overlaps = np.minimum(self.ends[near], end) - np.maximum(self.starts[near], start)
        weights = overlaps.clip(0) if overlaps.max() > 0 else overlaps > overlaps.max() - _AS_NEAR
        return np.asarray(weights @ self.probabilities[near] / weights.sum())


def timelines(excerpts: Sequence[Excerpt], probabilities: Matrix) -> dict[int | None, Timeline]:
    """One for each channel that has an excerpt."""
    starts, ends = np.array([(excerpt.start, excerpt.end) for excerpt in excerpts]).T
    result = {}
    for channel in {excerpt.channel for excerpt in excerpts}:
        rows = [row for row in starts.argsort() if excerpts[row].channel == channel]
        result[channel] = Timeline(starts[rows], ends[rows], probabilities[rows])
    return result
