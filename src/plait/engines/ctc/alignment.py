"""CTC forced alignment: find the frames of each character of a known text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plait.engines.ctc.acoustic import Scores
from plait.engines.ctc.alphabet import BLANK, SPACE, Units

NO_LABEL = -1
REACH = 6  # frames: CTC marks a letter in one or two, and this many on each side still belong to it


@dataclass(frozen=True)
class CtcAlignment:
    units: Units
    firsts: NDArray[np.intp]  # [units]: the frames in which each is written
    lasts: NDArray[np.intp]
    frames: int

    @property
    def owners(self) -> NDArray[np.intp]:
        """For each frame the nearest letter, as an index into `units`, or `NO_LABEL` in a pause."""
        letters, times = np.flatnonzero(self.units != SPACE), np.arange(self.frames)
        if not len(letters):
            return np.full(self.frames, NO_LABEL)
        middles = (self.lasts[letters[:-1]] + self.firsts[letters[1:]]) / 2
        nearest = letters[np.searchsorted(middles, times)]
        is_near = (self.firsts[nearest] - REACH <= times) & (times <= self.lasts[nearest] + REACH)
        return np.where(is_near, nearest, NO_LABEL)

    def frame_labels(self, labels: NDArray[np.intp], silence: int) -> NDArray[np.intp]:
        """From a label for each unit."""
        return np.append(labels, silence)[self.owners]


def frames_needed(units: Units) -> int:
    """A doubled letter needs a blank between its halves."""
    return len(units) + int((np.diff(units) == 0).sum())


def align(scores: Scores, units: Units) -> CtcAlignment | None:
    """Viterbi search through CTC's states. None if the text is too long for the frames."""
    if frames_needed(units) > len(scores) or not len(scores):
        return None
    states = np.insert(np.full(len(units) + 1, BLANK), np.arange(1, len(units) + 1), units)
    skips = np.where(np.append([False, False], states[2:] != states[:-2]), 0, -np.inf)
    totals = np.full((len(scores) + 1, len(states) + 2), -np.inf)  # two states of padding first
    totals[0, 2] = 0
    for before, after, row in zip(totals, totals[1:], scores[:, states], strict=False):
        after[2:] = row + np.maximum(
            np.maximum(before[2:], before[1:-1]), before[:-2] + skips[: len(row)]
        )
    state, path = len(states) - 1 - int(totals[-1, -2] > totals[-1, -1]), []
    for before in totals[-2::-1]:
        path.append(state)
        options = before[state + 2], before[state + 1], before[state] + skips[state]
        state -= options.index(max(options))
    letters = 2 * np.arange(len(units)) + 1
    firsts, ends = (np.searchsorted(path[::-1], letters, side) for side in ("left", "right"))
    return CtcAlignment(units, firsts, ends - 1, len(scores))
