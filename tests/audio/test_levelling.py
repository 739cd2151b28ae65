import numpy as np
import pytest
from builders import RATE

from plait.audio.levelling import levelled


def tone(*levels):
    wave = np.sin(np.arange(2 * RATE) / 5)
    return np.concatenate([level * wave for level in levels]).astype(np.float32)


def test_a_quiet_stretch_is_raised_and_the_loud_ones_are_left():
    sound = tone(0.8, 0.01, 0.8)
    result = levelled(sound)
    assert np.abs(result[int(2.6 * RATE) : int(3.4 * RATE)]).max() == pytest.approx(0.16, abs=0.01)
    assert np.array_equal(result[: 2 * RATE], sound[: 2 * RATE])
    assert np.abs(result).max() == np.abs(sound).max()


@pytest.mark.parametrize("sound", [tone(0.8, 0.3), tone(0.001), tone(0), tone(1)[:1]])
def test_sound_of_about_one_level_is_unchanged(sound):
    assert np.array_equal(levelled(sound), sound)


def test_the_noise_around_one_word_is_not_raised():
    samples = np.random.default_rng(0).normal(0, 0.001, 16000).astype(np.float32)
    samples[4000:8000] *= 300
    assert np.array_equal(levelled(samples), samples)
