"""Automatic gain control, for a quiet voice beside a loud one."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plait.audio import Samples

_STEP = 320  # samples: 20 ms
_REACH = 15  # steps on each side; the gain does not follow single syllables
_FLOOR = 0.2  # of the peak; louder stretches are left as they are
_MAX_GAIN = 30.0
_MIN_SAMPLES = 24_000  # less holds one voice, and only the noise around it would be raised


def levelled(samples: Samples) -> Samples:
    """Raise each quiet stretch towards the level of the loudest."""
    if len(samples) < _MIN_SAMPLES:
        return samples
    peaks = np.maximum.reduceat(np.abs(samples), np.arange(0, len(samples), _STEP))
    envelope = _around(peaks, _REACH).max(axis=1)
    gains = (_FLOOR * peaks.max() / (envelope + 1e-9)).clip(1, _MAX_GAIN)
    smooth = _around(gains, _REACH // 2).mean(axis=1)
    steps = np.arange(len(samples)) / _STEP - 0.5
    return np.asarray(samples * np.interp(steps, np.arange(len(peaks)), smooth), np.float32)


def _around(values: Samples, reach: int) -> Samples:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)
