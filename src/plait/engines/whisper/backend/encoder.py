"""From samples to the encoder's frames."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.features import log_mel
from plait.engines.whisper.backend import network
from plait.engines.whisper.backend.frames import (
    FRAME_RATE,
    WINDOW,
    Floats,
    sampled_window,
    unusualness,
)
from plait.engines.whisper.backend.runtime import Runtime
from plait.errors import FileError
from plait.files import write_bytes

_FRAME = SAMPLE_RATE // FRAME_RATE
_PEAK = 0.5
_TAIL = 24  # frames of padding that follow the sound unbroken
_STAGE_LAYERS = 4  # compiled together; compiling holds three copies of their weights


@dataclass(frozen=True)
class Encoding:
    """The frames of some sound, and then those of its padding."""

    states: Floats  # [T, width]
    bias: Floats  # [T]: the log of each frame's weight in attention
    frames: int  # how many are the sound's


class Encoder:
    def __init__(self, runtime: Runtime, size: network.Dimensions, padding_cache: Path) -> None:
        self._runtime = runtime
        self._bands = size.mel_bands
        self._embed = runtime.compile(network.embed_frames, [np.float32, np.int64, np.int64])
        # The numbers of layers after which the hidden states can be had.
        self.depths = [*range(0, size.encoder_layers, _STAGE_LAYERS), size.encoder_layers]
        self._stages = [
            runtime.compile(partial(network.encode, size=size, layers=layers), [np.float32] * 2)
            for layers in starmap(range, pairwise(self.depths))
        ]
        self._unusual = _cached(padding_cache, self._measure_padding)

    def __call__(self, samples: Samples) -> Encoding:
        return self.hidden_states(samples, self.depths[-1:])[0]

    def hidden_states(self, samples: Samples, depths: Sequence[int]) -> list[Encoding]:
        """The frames after each of some of `self.depths`, which are in rising order."""
        frames = len(samples) // _FRAME + 1
        positions, weights = sampled_window(frames + _TAIL, self._unusual)
        bias = np.log(weights)
        return [Encoding(s, bias, frames) for s in self._run(samples, positions, bias, depths)]

    def _run(
        self, samples: Samples, positions: NDArray[np.int64], bias: Floats, depths: Sequence[int]
    ) -> Iterator[Floats]:
        # One level for all, so that quiet speech is heard and padding always looks the same.
        levelled = samples * (_PEAK / max(float(np.abs(samples).max()), 1e-6))
        silent = len(samples) // _FRAME + 4  # from this frame on, only the positions differ
        features = log_mel(np.pad(levelled, (0, (silent + 2) * _FRAME - len(samples))), self._bands)
        inputs = sliding_window_view(np.pad(features.T, ((1, 1), (0, 0))), 3, axis=0)
        # The window's last frame alone sees the zeros after the spectrogram.
        sources = np.minimum(positions, silent + (positions == WINDOW - 1))
        taps = 2 * sources[:, None] + [-1, 0, 1]
        states = self._embed(inputs.reshape(len(inputs), -1), taps, positions)[0][None]
        for first, last in pairwise([0, *map(self.depths.index, depths)]):
            for stage in self._stages[first:last]:
                [states] = stage(states, bias)
            yield self._runtime.to_numpy(states[0])

    def _measure_padding(self) -> Floats:
        # Padding is 80 dB under the loudest sound, so there has to be one.
        burst = np.random.default_rng(0).standard_normal(SAMPLE_RATE // 10, np.float32)
        window = np.arange(WINDOW), np.zeros(WINDOW, np.float32)
        return unusualness(*self._run(burst, *window, self.depths[-1:]))


def _cached(path: Path, compute: Callable[[], Floats]) -> Floats:
    """A full window takes turbo several seconds. The file holds the array and its checksum."""
    with suppress(OSError):
        content = path.read_bytes()
        if xxh3_64_digest(content[:-8]) == content[-8:]:
            return np.frombuffer(content[:-8], np.float32)
    values = compute()
    with suppress(FileError):
        write_bytes(path, values.tobytes() + xxh3_64_digest(values.tobytes()))
    return values
