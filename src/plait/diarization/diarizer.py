"""The two models of diarization, which turn a window of audio into embedded excerpts."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from plait.audio import Samples
from plait.diarization.embedding import FRAME_RATE, Embedder, filter_banks
from plait.diarization.excerpts import SHORTEST, Excerpt, Times, stretches
from plait.diarization.segmentation import Segmenter
from plait.errors import ModelError

MODEL_VARIABLE = "PLAIT_SPEAKER_MODEL"


@dataclass(frozen=True)
class Diarizer:
    segmenter: Segmenter
    embedder: Embedder

    def excerpts(
        self, window: Samples, offset: float, channel: int | None, breaks: Times
    ) -> Iterator[Excerpt]:
        """Those of the window at `offset`. The `breaks` are times at which to cut in any case."""
        features = filter_banks(window)
        activity = self.segmenter(window, (np.arange(len(features)) + 0.5) / FRAME_RATE)
        is_alone = activity.sum(axis=1) == 1
        for frames in stretches(activity, features, (breaks - offset) * FRAME_RATE):
            alone = frames[is_alone[frames]]
            yield Excerpt(
                start=offset + float(frames[0]) / FRAME_RATE,
                end=offset + float(frames[-1] + 1) / FRAME_RATE,
                channel=channel,
                seconds=len(alone) / FRAME_RATE,
                embedding=self.embedder(features[alone if len(alone) >= SHORTEST else frames]),
            )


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
        raise ModelError(f"{error}; or name a model's file in {MODEL_VARIABLE}") from error
    return Diarizer(Segmenter(threads), embedder)
