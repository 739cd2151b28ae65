"""Write audio: WAV for corpora, servers and Kaldi, and MP3 for browsers."""

import io
import wave
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from plait.audio import SAMPLE_RATE, Samples
from plait.files import replacing


def write_wav(path: Path, blocks: Iterable[Samples]) -> int:
    """16-bit mono. Returns the number of samples."""
    with replacing(path) as file:
        return _write_pcm(file, map(to_pcm, blocks))


def to_wav(pcm: NDArray[np.int16]) -> bytes:
    _write_pcm(file := io.BytesIO(), [pcm])
    return file.getvalue()


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    return (samples * 2**15).round().clip(-(2**15), 2**15 - 1).astype("<i2")


def _write_pcm(file: BinaryIO, blocks: Iterable[NDArray[np.int16]]) -> int:
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for block in blocks:
            writer.writeframes(block.tobytes())
        return writer.tell()


def to_mp3(blocks: Iterable[Samples]) -> bytes:
    """Mono at a constant 32 kbit/s (14 MB an hour), so that a seek errs by under 0.2 s."""
    with av.open(buffer := io.BytesIO(), "w", format="mp3") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, layout="mono", bit_rate=32_000)
        for block in blocks:
            frame = av.AudioFrame.from_ndarray(np.clip(block, -1, 1)[None], "flt", "mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()
