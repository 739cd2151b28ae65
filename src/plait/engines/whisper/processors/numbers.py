"""Write numbers as they were said, for a verbatim transcript."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from plait.engines.whisper.backend.frames import Floats
from plait.engines.whisper.search import BeamHypothesis
from plait.engines.whisper.vocabulary import CACHED_VOCABULARIES, Vocabulary

_DIGIT_COST = 6.0  # nats; a name such as MP3 can still have its digit


@dataclass(frozen=True)
class NumbersAsWords:
    vocabulary: Vocabulary

    def __call__(self, hypothesis: BeamHypothesis, scores: Floats) -> None:
        scores[_digits(self.vocabulary)] -= _DIGIT_COST


@lru_cache(CACHED_VOCABULARIES)
def _digits(vocabulary: Vocabulary) -> NDArray[np.intp]:
    return np.flatnonzero(vocabulary.where(regex.compile(rb"\d").search))
