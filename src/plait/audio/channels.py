"""Downmix blocks of several channels to mono."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.decode import Audio
from plait.errors import DamagedAudioError

_MEMORY = 4.5 * SAMPLE_RATE  # samples; over several seconds, so that polarity does not flicker
_SAME_SOUND = 0.5  # the correlation above which two channels hold the same sound
_MIN_SAMPLES = 1024  # fewer can correlate by chance


class Mixer:
    """Downmixes to mono without letting channels in opposite phase cancel."""

    def __init__(self) -> None:
        self._covariance = np.zeros((0, 0))
        self._samples = 0

    def mix(self, block: Samples) -> Samples:
        """Takes [channels, samples]."""
        if len(block) == 1:
            return np.asarray(block[0])
        if len(self._covariance) != len(block):
            self._covariance = np.zeros((len(block), len(block)))
        self._covariance *= np.exp(-block.shape[1] / _MEMORY)
        self._covariance += np.einsum("is,js->ij", block, block)
        self._samples += block.shape[1]
        if self._samples < _MIN_SAMPLES:
            return np.asarray(block.mean(axis=0))
        levels = np.sqrt(self._covariance.diagonal()) + 1e-12
        correlation = self._covariance / np.outer(levels, levels)
        signs = np.ones(len(block), np.float32)
        for channel in range(1, len(block)):  # each follows the earlier one that it is most like
            likest = np.abs(correlation[channel, :channel]).argmax()
            if abs(likeness := correlation[channel, likest]) > _SAME_SOUND:
                signs[channel] = signs[likest] * np.sign(likeness)
        return np.asarray((signs[:, None] * block).mean(axis=0))


def mono(blocks: Iterable[Samples], channel: int | None = None) -> Iterator[Samples]:
    """Pick a channel (from 1), or mix them all."""
    mixer = Mixer()
    return (mixer.mix(block) if channel is None else block[channel - 1] for block in blocks)


def readable_mono(audio: Audio) -> Iterator[Samples]:
    """For a second pass over audio whose damage, if any, has been reported."""
    with suppress(DamagedAudioError):
        yield from mono(audio.blocks())
