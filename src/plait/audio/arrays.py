"""Audio that is already in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import av
import numpy as np

from plait.audio import RATES, SAMPLE_RATE, Samples
from plait.errors import AudioError

_FLOAT_HEADROOM = 128.0  # floats may pass 1, as after a filter or a gain, but not by 42 dB


@dataclass(frozen=True)
class AudioArray:
    """Samples in memory, as [channels, samples] at `rate`."""

    samples: Samples
    rate: int

    @classmethod
    def wrap(cls, array: np.ndarray, rate: int) -> "AudioArray":
        """Take floats or signed integers, mono or with channels on the shorter axis."""
        if array.ndim not in (1, 2) or array.dtype.kind not in "fi":
            raise AudioError(
                "audio must be a float or signed integer array of one or two dimensions, "
                f"not {array.dtype} {array.shape}"
            )
        if rate not in RATES:
            raise AudioError(f"the sample rate must be {RATES[0]} to {RATES[-1]} Hz, not {rate}")
        if not np.isfinite(array).all():
            raise AudioError("the audio array holds NaN or infinity")
        samples = np.atleast_2d(array).astype(np.float32, copy=False)
        if (scale := full_scale(array.dtype, peak_of(array))) != 1:
            samples = samples / np.float32(scale)
        return cls(samples.T if samples.shape[0] > samples.shape[1] > 0 else samples, int(rate))

    @property
    def file(self) -> None:
        """Samples have no file that a transcript could link to."""

    @property
    def channels(self) -> int:
        return len(self.samples)

    @property
    def duration(self) -> float:
        return float(self.samples.shape[1] / self.rate)

    def blocks(self) -> Iterator[Samples]:
        for resampled in zip(*map(self._resample, self.samples), strict=True):
            yield np.concatenate(resampled)

    def _resample(self, channel: Samples) -> Iterator[Samples]:
        def frames() -> Iterator[av.AudioFrame]:
            for start in range(0, len(channel), self.rate):
                second = np.ascontiguousarray(channel[None, start : start + self.rate])
                frame = av.AudioFrame.from_ndarray(second, format="fltp", layout="mono")
                frame.sample_rate = self.rate
                yield frame

        return resample(frames())


def peak_of(array: np.ndarray) -> float:
    return max(float(array.max(initial=0)), -float(array.min(initial=0)))


def full_scale(dtype: np.dtype, peak: float) -> float:
    """The value of a sample at full volume.

    The type does not settle it: NumPy makes int64 of a list of 16-bit samples, and a cast to
    float keeps their values. So it is that of 16 bits, or of 32 if the peak needs them.
    """
    if dtype.kind == "f" and peak <= _FLOAT_HEADROOM:
        return 1.0
    if dtype == np.int8:
        return 2.0**7
    return next((2.0**bits for bits in (15, 31) if peak <= 2**bits), peak)


def resample(frames: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    """To [channels, samples] at plait's rate."""
    # Packed, not planar: PyAV cannot hand over more than seven planes safely.
    resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE)
    for frame in chain(frames, [None]):  # None flushes
        for output in resampler.resample(frame):
            yield np.asarray(output.to_ndarray(), np.float32).reshape(output.samples, -1).T
