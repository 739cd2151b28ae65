"""Load the two models of diarization."""

import os
from functools import lru_cache
from pathlib import Path

from plait.diarization.embedding import Embedder
from plait.diarization.excerpts import ExcerptFinder
from plait.diarization.segmentation import Segmenter
from plait.errors import ModelError

MODEL_VARIABLE = "PLAIT_SPEAKER_MODEL"


def load_finder(threads: int = 0) -> ExcerptFinder:
    """The models are downloaded when first needed, and stay loaded."""
    return _loaded(os.environ.get(MODEL_VARIABLE), threads)


@lru_cache(maxsize=1)
def _loaded(file: str | None, threads: int) -> ExcerptFinder:
    try:
        embedder = Embedder(Path(file).expanduser() if file else None, threads)
    except ModelError as error:
        if file:
            raise ModelError(f"{MODEL_VARIABLE}: {error}") from error
        raise ModelError(f"{error}; or name a model's file in {MODEL_VARIABLE}") from error
    return ExcerptFinder(Segmenter(threads), embedder)
