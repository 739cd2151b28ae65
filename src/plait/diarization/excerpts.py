"""Excerpts of one voice, and where to cut them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from plait.diarization.embedding import Embedding, Features

# In frames.
_MAX_GAP = 20  # a longer pause ends an excerpt, as someone else may go on
SHORTEST = 15
_LONGEST = 300  # so that a change of speaker that segmentation misses spoils little
_MARGIN = 25  # a break this near an end of an excerpt is taken to be that end
_LULL = 15  # loudness is averaged over this, to find the quietest moment

Frames = NDArray[np.intp]
Times = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Up to three seconds of one voice. Windows overlap, so most speech is in two excerpts."""

    start: float
    end: float
    channel: int | None
    seconds: float  # in which nobody else speaks
    embedding: Embedding


def stretches(activity: NDArray[np.bool_], features: Features, breaks: Times) -> Iterator[Frames]:
    """The frames of each excerpt, given [frames, speakers]. None runs across one of the breaks."""
    loudness = uniform_filter1d(features.mean(axis=1), _LULL)
    for run in _runs(activity):
        yield from _divided(run, breaks, loudness)


def _runs(activity: NDArray[np.bool_]) -> Iterator[Frames]:
    """Each speaker's frames, from one pause to the next."""
    for frames in map(np.flatnonzero, activity.T):
        runs = np.split(frames, np.flatnonzero(np.diff(frames) > _MAX_GAP) + 1)
        yield from (run for run in runs if len(run) >= SHORTEST)


def _divided(run: Frames, breaks: Times, loudness: NDArray[np.float32]) -> Iterator[Frames]:
    """Cut at the breaks, and what is still too long at its quietest moment."""
    places = np.searchsorted(run, breaks)
    places = places[(places >= _MARGIN) & (places <= len(run) - _MARGIN)]
    if not len(places) and len(run) > _LONGEST:
        places = np.arange(_LONGEST // 3, len(run) - _LONGEST // 3)
    if not len(places):
        yield run
        return
    for part in np.split(run, [places[loudness[run[places]].argmin()]]):
        yield from _divided(part, breaks, loudness)
