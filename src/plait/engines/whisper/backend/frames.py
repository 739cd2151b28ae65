"""Encode few frames in place of Whisper's 1,500, with nearly the result of a full window.

Most of a window is padding, and the encoder cannot do without it: it parks attention on the last
frames, and on a few at fixed positions (attention sinks, or registers). So those are kept, with a
sample of the rest, each of which attention weighs by the number of frames that it stands for.
"""

import numpy as np
from numpy.typing import NDArray

FRAME_RATE = 50
WINDOW = 1500  # frames

Floats = NDArray[np.float32]

_WINDOW_END = 30  # frames
_SINKS = 8
_PADDING_BLOCKS = 25
_PADDING_EXPONENT = 0.8  # at its full count, a sampled frame draws too much attention


def unusualness(silent_window: Floats) -> Floats:
    """How far each frame of an encoded window of padding lies from those around it."""
    blocks = np.split(silent_window, _PADDING_BLOCKS)
    return np.concatenate([np.linalg.norm(b - np.median(b, axis=0), axis=1) for b in blocks])


def sampled_window(frames: int, unusual: Floats) -> tuple[NDArray[np.int64], Floats]:
    """The positions to encode, which begin with the first `frames`, and the weight of each."""
    weights = np.zeros(WINDOW, np.float32)
    weights[:frames] = weights[-_WINDOW_END:] = weights[np.argsort(-unusual)[:_SINKS]] = 1
    for block in np.split(np.arange(WINDOW), _PADDING_BLOCKS):
        if len(left_out := block[weights[block] == 0]):
            weights[left_out[unusual[left_out].argmin()]] = len(left_out) ** _PADDING_EXPONENT
    positions = np.flatnonzero(weights)
    return positions, weights[positions]
