"""Cut a recording into excerpts of one voice, and embed each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from plait.audio import Samples
from plait.diarization.embedding import FRAME_RATE, Embedder, Embedding, filter_banks
from plait.diarization.segmentation import Segmenter

# In frames.
_MAX_GAP = 20  # a longer pause ends an excerpt, as someone else may go on
_SHORTEST = 15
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


@dataclass(frozen=True)
class ExcerptFinder:
    segmenter: Segmenter
    embedder: Embedder

    def __call__(
        self, window: Samples, offset: float, channel: int | None, breaks: Times
    ) -> Iterator[Excerpt]:
        """The excerpts of a window at `offset`. None runs across one of the `breaks`."""
        features = filter_banks(window)
        activity = self.segmenter(window, (np.arange(len(features)) + 0.5) / FRAME_RATE)
        is_alone = activity.sum(axis=1) == 1
        loudness = uniform_filter1d(features.mean(axis=1), _LULL)
        for run in _runs(activity):
            for frames in _divided(run, (breaks - offset) * FRAME_RATE, loudness):
                alone = frames[is_alone[frames]]
                yield Excerpt(
                    start=offset + float(frames[0]) / FRAME_RATE,
                    end=offset + float(frames[-1] + 1) / FRAME_RATE,
                    channel=channel,
                    seconds=len(alone) / FRAME_RATE,
                    embedding=self.embedder(features[alone if len(alone) >= _SHORTEST else frames]),
                )


def _runs(activity: NDArray[np.bool_]) -> Iterator[Frames]:
    """Each speaker's frames, from one pause to the next."""
    for frames in map(np.flatnonzero, activity.T):
        runs = np.split(frames, np.flatnonzero(np.diff(frames) > _MAX_GAP) + 1)
        yield from (run for run in runs if len(run) >= _SHORTEST)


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
