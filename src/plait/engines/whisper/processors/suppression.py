"""Keep out the tokens that must not be written."""

import numpy as np
from numpy.typing import NDArray

from plait.engines.whisper.backend.frames import Floats
from plait.engines.whisper.search import BeamHypothesis


class Suppression:
    """Allows only the given tokens, and the end token once there is a token before it."""

    def __init__(self, allowed: NDArray[np.bool_], end_token: int) -> None:
        self._bias = np.where(allowed, 0, -np.inf).astype(np.float32)
        self._bias[end_token] = 0
        self._end_token = end_token

    def __call__(self, hypothesis: BeamHypothesis, scores: Floats) -> None:
        scores += self._bias
        if not hypothesis.tokens:
            scores[self._end_token] = -np.inf
