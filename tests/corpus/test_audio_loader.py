import tracemalloc
import wave

import numpy as np
import pytest

from plait.audio import SAMPLE_RATE
from plait.corpus import audio_loader
from plait.corpus.audio_loader import AudioLoader
from plait.types.utterance import Utterance

SECONDS = 120


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Noise in two channels, and its samples."""
    path = tmp_path_factory.mktemp("audio") / "call.wav"
    pcm = np.random.default_rng(0).integers(-9000, 9000, (SECONDS * SAMPLE_RATE, 2), np.int16)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(pcm.tobytes())
    return path, pcm.T / 32768


def test_stretches_can_be_loaded_in_any_order(recording):
    (path, expected), loader = recording, AudioLoader()
    for start, end, channel in [(100, 103, 2), (0, 1, 1), (118, 500, 1), (110, None, 2)]:
        found = loader.samples(Utterance("a", "", path, start=start, end=end, channel=channel))
        stretch = slice(start * SAMPLE_RATE, end and end * SAMPLE_RATE)
        assert np.array_equal(found, expected[channel - 1, stretch])


def test_a_stretch_of_no_samples_is_empty(recording):
    assert not len(AudioLoader().samples(Utterance("a", "", recording[0], start=1, end=1.00001)))


def test_a_stretch_does_not_need_memory_for_its_whole_recording(recording, monkeypatch):
    path, expected = recording
    monkeypatch.setattr(audio_loader, "_MAX_IN_MEMORY", 1 << 20)
    tracemalloc.start()
    found = AudioLoader().samples(Utterance("a", "", path, start=60, end=61, channel=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(found, expected[0, 60 * SAMPLE_RATE : 61 * SAMPLE_RATE])
    assert peak < expected.size  # a quarter of the bytes of its samples
