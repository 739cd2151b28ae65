"""Load the audio of a manifest's utterances."""

import logging
import weakref
from functools import lru_cache, partial
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.arrays import AudioArray
from plait.audio.channels import mono
from plait.audio.decode import Audio, AudioFile, native_length
from plait.errors import AudioError
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

_MAX_IN_MEMORY = 32 << 20  # bytes: about nine minutes of one channel


class AudioLoader:
    """Loads utterances. It caches the last file, so a long recording is decoded only once."""

    def __init__(self, track: int | None = None) -> None:
        self._track = track
        self._decoded = lru_cache(maxsize=1)(partial(_DecodedFile, track=track))

    def open(self, utterance: Utterance) -> Audio:
        """A whole file is streamed, so it may have any length."""
        assert utterance.path, "read the manifest with its audio"
        if utterance.is_stretch:
            return self.audio(utterance)
        return AudioFile.open(utterance.path, track=self._track)

    def audio(self, utterance: Utterance) -> AudioArray:
        assert utterance.path, "read the manifest with its audio"
        decoded = self._decoded(utterance.path)
        first = round(utterance.start * SAMPLE_RATE)
        last = round(utterance.end * SAMPLE_RATE) if utterance.end else decoded.length
        if first >= decoded.length:
            raise AudioError(f"{utterance.path}: ends before {utterance.id} starts")
        samples = decoded.between(first, min(last, decoded.length))
        if utterance.channel:
            if utterance.channel > len(samples):
                raise AudioError(f"{utterance.path}: has no channel {utterance.channel}")
            samples = samples[utterance.channel - 1, None]
        return AudioArray(np.ascontiguousarray(samples), SAMPLE_RATE)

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


class _DecodedFile:
    """A recording's samples. A long one is kept in a temporary file that has no name."""

    def __init__(self, path: Path, track: int | None) -> None:
        audio = AudioFile.open(path, track=track)
        if audio.track_notice and not track:
            logger.warning("%s: %s", path, audio.track_notice)
        self.length, self._channels = 0, audio.channels
        self._file = SpooledTemporaryFile(_MAX_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for block in audio.blocks():
            self._file.write(block.T.tobytes())
            self.length += block.shape[1]

    def between(self, first: int, last: int) -> Samples:
        frames = np.empty((max(0, last - first), self._channels), np.float32)
        self._file.seek(first * self._channels * frames.itemsize)
        self._file.readinto(frames.data)
        return frames.T
