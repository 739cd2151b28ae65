"""The sound of the latest windows, from which a sentence is cut for its translation."""

import numpy as np

from plait.audio import Samples
from plait.audio.speech import FRAME, FRAME_SECONDS
from plait.pipeline.chunks import AROUND, Chunk
from plait.types.transcript import Segment


class RecentAudio:
    def __init__(self, seconds: float) -> None:
        self._limit = round(seconds / FRAME_SECONDS)
        self._frames: dict[int, Samples] = {}  # by their place in the recording, in order

    def add(self, window: Chunk) -> None:
        samples = window.speech.samples.reshape(-1, FRAME)
        frames = self._frames | dict(zip(window.frames.tolist(), samples, strict=True))
        self._frames = dict(list(frames.items())[-self._limit :])

    def of(self, segment: Segment) -> Samples:
        start, end = segment.start - AROUND, segment.end + AROUND
        frames = [kept for at, kept in self._frames.items() if start <= at * FRAME_SECONDS < end]
        return np.array(frames, np.float32).ravel()
