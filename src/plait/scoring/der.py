"""Diarization error rate (DER): missed speech, false alarm and speaker confusion, in time."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plait.corpus.conversations.recording import Turn
from plait.corpus.tokens import Flags

Seconds = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class DiarizationErrors:
    """In seconds. Where two people speak at once, each second counts twice."""

    speech: float = 0.0  # in the reference, outside the collars
    missed: float = 0.0
    false_alarm: float = 0.0
    confusion: float = 0.0

    def __add__(self, other: "DiarizationErrors") -> "DiarizationErrors":
        return DiarizationErrors(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def errors(self) -> float:
        return self.missed + self.false_alarm + self.confusion

    @property
    def der(self) -> float | None:
        return self.share(self.errors)

    def share(self, seconds: float) -> float | None:
        """As a fraction of the reference's speech. Without any, there is none."""
        return seconds / self.speech if self.speech else None

    def to_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("missed", "false_alarm", "confusion")}
        seconds = {"speech": self.speech} | parts
        return {
            "der": self.der,
            **{name: self.share(value) for name, value in parts.items()},
            "seconds": {name: round(value, 6) for name, value in seconds.items()},
        }


def diarization_errors(
    reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: float
) -> tuple[DiarizationErrors, dict[str, str]]:
    """The errors, and for each reference speaker the hypothesis speaker that gives the fewest.

    `collar` seconds on each side of every start and end in the reference are not scored, as in
    NIST's md-eval. pyannote.metrics counts both sides together, so its collar is twice this one.
    """
    from scipy.optimize import linear_sum_assignment

    sides = [[turn for turn in side if turn.end > turn.start] for side in (reference, hypothesis)]
    collars = _times(sides[0]).reshape(-1, 1) + np.array([-collar, collar])
    edges = np.unique(np.concatenate([collars, *map(_times, sides)]))
    seconds = np.diff(edges) * ~_covered(edges, collars)
    (true_names, true), (given_names, given) = (_activity(edges, side) for side in sides)

    together = (true * seconds) @ given.T
    rows, columns = linear_sum_assignment(together, maximize=True)
    true_count, given_count = true.sum(axis=0), given.sum(axis=0)
    correct = (true[rows] & given[columns]).sum(axis=0)
    paired = np.minimum(true_count, given_count)
    counts = true_count, true_count - paired, given_count - paired, paired - correct
    pairs = (pair for pair in zip(rows, columns, strict=True) if together[pair])
    mapping = {true_names[row]: given_names[column] for row, column in pairs}
    return DiarizationErrors(*(float(count @ seconds) for count in counts)), mapping


def _times(turns: Sequence[Turn]) -> Seconds:
    return np.array([(turn.start, turn.end) for turn in turns], float).reshape(-1, 2)


def _covered(edges: Seconds, stretches: Seconds) -> Flags:
    """Which of the intervals between the edges lie in any of the stretches."""
    started, ended = (np.searchsorted(np.sort(times), edges[:-1], "right") for times in stretches.T)
    return np.asarray(started > ended)


def _activity(edges: Seconds, turns: Sequence[Turn]) -> tuple[list[str], Flags]:
    """The speakers, and when each speaks as [speakers, intervals]."""
    names = list(dict.fromkeys(turn.speaker for turn in turns))
    rows = [_covered(edges, _times([t for t in turns if t.speaker == name])) for name in names]
    return names, np.array(rows, bool).reshape(len(names), len(edges[1:]))
