"""Data augmentation: additive noise, pitch shift and speed perturbation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import av.filter
import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.errors import UsageError

Range = tuple[float, float]
_LIMITS = {"snr": (-30, 100), "pitch": (-12, 12), "speed": (0.5, 2)}


@dataclass(frozen=True)
class Augmentation:
    """Each call draws its values anew, evenly from the ranges. None leaves that aspect alone."""

    snr: Range | None = None  # decibels
    pitch: Range | None = None  # semitones
    speed: Range | None = None  # a factor; as on a tape, the pitch goes with it
    noises: Sequence[Samples] = ()  # without any, the noise is white

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            if (bounds := getattr(self, name)) and not least <= bounds[0] <= bounds[1] <= most:
                raise UsageError(
                    f"{name} must lie between {least} and {most}, the lower value first"
                )

    def __call__(self, samples: Samples, random: np.random.Generator) -> Samples:
        if self.speed:
            samples = change_speed(samples, random.uniform(*self.speed))
        if self.pitch:
            samples = shift_pitch(samples, random.uniform(*self.pitch))
        if self.snr:
            samples = add_noise(
                samples, self._noise(len(samples), random), random.uniform(*self.snr)
            )
        # Turned down as a whole, because clipping would be a noise of its own.
        return samples / max(1.0, float(np.abs(samples).max(initial=0)))

    def _noise(self, length: int, random: np.random.Generator) -> Samples:
        if not self.noises:
            return random.standard_normal(length, np.float32)
        noise = self.noises[int(random.integers(len(self.noises)))]
        stretch = noise.take(random.integers(len(noise)) + np.arange(length), mode="wrap")
        # Digital silence cannot be turned up to any level, so start at a sound instead.
        return (
            stretch if stretch.any() else np.resize(np.roll(noise, -np.abs(noise).argmax()), length)
        )


def add_noise(samples: Samples, noise: Samples, snr: float) -> Samples:
    """`snr` is the ratio of the two mean powers over the whole clip, in decibels."""
    signal, other = (float(np.square(sound, dtype=np.float64).sum()) for sound in (samples, noise))
    return samples + noise * np.float32(np.sqrt(signal / other / 10 ** (snr / 10)) if other else 0)


def change_speed(samples: Samples, factor: float) -> Samples:
    return _filtered(samples, round(len(samples) / factor), factor)


def shift_pitch(samples: Samples, semitones: float) -> Samples:
    """Faster or slower, and then stretched back to its length."""
    factor = 2 ** (semitones / 12)
    return _filtered(samples, len(samples), factor, ("atempo", f"{1 / factor:.8f}"))


def _filtered(samples: Samples, length: int, speed: float, *filters: tuple[str, str]) -> Samples:
    if speed == 1 or not len(samples):
        return samples
    rate, graph = round(SAMPLE_RATE * speed), av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=rate, format="flt", layout="mono"),
        *(graph.add(*step) for step in [("aresample", str(SAMPLE_RATE)), *filters]),
        graph.add("abuffersink"),
    ).configure()
    # The padding pushes the last of the sound through the filters.
    frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, SAMPLE_RATE // 2))[None], "flt", "mono")
    frame.sample_rate = rate
    graph.push(frame)
    graph.push(None)
    blocks = []
    with suppress(EOFError):
        while True:
            blocks.append(graph.pull().to_ndarray()[0])
    return np.concatenate(blocks, dtype=np.float32)[:length]
