"""Load the audio of a manifest's utterances."""

import logging
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.arrays import AudioArray
from plait.audio.channels import mono
from plait.audio.decode import Audio, AudioFile, native_length
from plait.errors import AudioError
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)


class AudioLoader:
    """Loads utterances. It caches the last file, so a long recording is decoded only once."""

    def __init__(self, track: int | None = None) -> None:
        self._track = track
        self._decoded: Callable[[Path], Samples] = lru_cache(maxsize=1)(
            partial(_decode, track=track)
        )

    def open(self, utterance: Utterance) -> Audio:
        """A whole file is streamed, so it may have any length."""
        assert utterance.path, "read the manifest with its audio"
        if utterance.is_stretch:
            return self.audio(utterance)
        return AudioFile.open(utterance.path, track=self._track)

    def audio(self, utterance: Utterance) -> AudioArray:
        assert utterance.path, "read the manifest with its audio"
        samples = self._decoded(utterance.path)
        first = round(utterance.start * SAMPLE_RATE)
        last = round(utterance.end * SAMPLE_RATE) if utterance.end else None
        if first >= samples.shape[1]:
            raise AudioError(f"{utterance.path}: ends before {utterance.id} starts")
        if utterance.channel:
            if utterance.channel > len(samples):
                raise AudioError(f"{utterance.path}: has no channel {utterance.channel}")
            samples = samples[utterance.channel - 1, None]
        return AudioArray(samples[:, first:last].copy(), SAMPLE_RATE)

    def samples(self, utterance: Utterance) -> Samples:
        return np.concatenate([np.zeros(0, np.float32), *mono(self.audio(utterance).blocks())])


def duration(utterance: Utterance) -> float | None:
    """Give its seconds, from its times or else its file's header. It is None without audio."""
    if utterance.end is not None:
        return utterance.end - utterance.start
    if not utterance.path:
        return None
    seconds = AudioFile.open(utterance.path).duration or native_length(utterance.path).seconds
    return max(0.0, seconds - utterance.start)


def _decode(path: Path, track: int | None) -> Samples:
    audio = AudioFile.open(path, track=track)
    if audio.track_notice and not track:
        logger.warning("%s: %s", path, audio.track_notice)
    return np.concatenate(list(audio.blocks()), axis=1)
