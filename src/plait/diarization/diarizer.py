"""The diarizer: from a stream of audio to each speaker's activity over time."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plait.audio import Samples
from plait.diarization.clustering import speaker_scores
from plait.diarization.embedding import MODEL, Embedder
from plait.diarization.excerpts import Excerpt, excerpts_of
from plait.diarization.segmentation import Segmenter
from plait.errors import ModelError

MODEL_VARIABLE = "PLAIT_SPEAKER_MODEL"


@dataclass(frozen=True)
class Diarization:
    """The excerpts of one channel, and the probability that each is each speaker's."""

    starts: NDArray[np.float64]
    ends: NDArray[np.float64]
    scores: NDArray[np.float64]  # [excerpts, speakers]

    def activity(self, start: float, end: float) -> NDArray[np.float64]:
        """Each speaker's share of a stretch of time. Where nobody speaks, the nearest count."""
        overlaps = np.minimum(self.ends, end) - np.maximum(self.starts, start)
        weights = overlaps.clip(0) if overlaps.max() > 0 else overlaps > overlaps.max() - 0.05
        return np.asarray(weights @ self.scores / weights.sum())


def clustered(excerpts: Iterable[Excerpt], count: int | None) -> dict[int | None, Diarization]:
    """Find `count` speakers, or as many as there are. A channel without speech has no entry."""
    if not (every := list(excerpts)):
        return {}
    times = np.array([(excerpt.start, excerpt.end) for excerpt in every])
    scores = speaker_scores(every, count)
    result = {}
    for channel in {excerpt.channel for excerpt in every}:
        rows = [excerpt.channel == channel for excerpt in every]
        result[channel] = Diarization(times[rows, 0], times[rows, 1], scores[rows])
    return result


@dataclass(frozen=True)
class Diarizer:
    segmenter: Segmenter
    embedder: Embedder

    def excerpts(self, window: Samples, offset: float, channel: int | None) -> Iterable[Excerpt]:
        return excerpts_of(window, offset, channel, self.segmenter, self.embedder)


def load_diarizer(threads: int = 0) -> Diarizer:
    """The models are downloaded when first needed, and stay loaded."""
    return _loaded(os.environ.get(MODEL_VARIABLE), threads)


@lru_cache(maxsize=1)
def _loaded(file: str | None, threads: int) -> Diarizer:
    try:
        embedder = Embedder(Path(file).expanduser() if file else None, threads)
    except ModelError as error:
        if file:
            raise ModelError(f"{MODEL_VARIABLE}: {error}") from error
        raise ModelError(f"{error}; {MODEL_VARIABLE} can name a copy of {MODEL.name}") from error
    return Diarizer(Segmenter(threads), embedder)
