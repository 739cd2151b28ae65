"""Cut a window into excerpts of one voice, and embed each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plait.audio import Samples
from plait.diarization.embedding import FRAME_RATE, Embedder, Embedding, filter_banks
from plait.diarization.segmentation import Segmenter

# In frames.
_MAX_GAP = 20  # a longer pause ends an excerpt, as someone else may go on
_SHORTEST = 15
_LONGEST = 300  # so that a change of speaker that segmentation misses spoils little


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A few seconds of one voice."""

    start: float
    end: float
    channel: int | None
    # Shared by the excerpts that segmentation gave to one speaker: their window's time, and a slot.
    local_speaker: tuple[float, int]
    seconds_alone: float  # in which nobody else speaks
    embedding: Embedding


def excerpts_of(
    window: Samples, offset: float, channel: int | None, segmenter: Segmenter, embedder: Embedder
) -> Iterator[Excerpt]:
    features = filter_banks(window)
    activity = segmenter(window, (np.arange(len(features)) + 0.5) / FRAME_RATE)
    is_alone = activity.sum(axis=1) == 1
    for slot, is_active in enumerate(activity.T):
        for frames in _stretches(is_active):
            alone = frames[is_alone[frames]]
            yield Excerpt(
                start=offset + float(frames[0]) / FRAME_RATE,
                end=offset + float(frames[-1] + 1) / FRAME_RATE,
                channel=channel,
                local_speaker=(offset, slot),
                seconds_alone=len(alone) / FRAME_RATE,
                embedding=embedder(features[alone if len(alone) >= _SHORTEST else frames]),
            )


def _stretches(is_active: NDArray[np.bool_]) -> Iterator[NDArray[np.intp]]:
    """The active frames, divided at pauses, and then evenly where they are too many."""
    frames = np.flatnonzero(is_active)
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > _MAX_GAP) + 1):
        if len(run) >= _SHORTEST:
            yield from np.array_split(run, -(-len(run) // _LONGEST))
