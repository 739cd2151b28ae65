"""Audio inside plait is mono float32 at 16 kHz, within -1..1."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
RATES = range(4000, 768_001)  # that input may have, in Hz
Samples = NDArray[np.float32]


class PcmEncoding(StrEnum):
    """By FFmpeg's names."""

    S16LE = "s16le"
    F32LE = "f32le"
    MULAW = "mulaw"
    ALAW = "alaw"

    @property
    def width(self) -> int:
        return {PcmEncoding.S16LE: 2, PcmEncoding.F32LE: 4}.get(self, 1)
