"""Compress speech for playing in a browser."""

import io
from collections.abc import Iterable

import av
import numpy as np

from plait.audio import SAMPLE_RATE, Samples


def to_mp3(blocks: Iterable[Samples]) -> bytes:
    """Mono at a constant 32 kbit/s (14 MB an hour), which every browser seeks in exactly."""
    with av.open(buffer := io.BytesIO(), "w", format="mp3") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, layout="mono", bit_rate=32_000)
        for block in blocks:
            frame = av.AudioFrame.from_ndarray(np.clip(block, -1, 1)[None], "flt", "mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()
