"""Voices are planted as random directions, with more noise on a shorter excerpt."""

import tracemalloc

import numpy as np
import pytest

from plait.diarization.clustering import find_speakers
from plait.diarization.excerpts import Excerpt, stretches
from plait.diarization.segmentation import STEP, WINDOW, windows


def planted(turns, noise=1.3, channels=None):
    """`turns` are pairs of a speaker and the lengths of their excerpts."""
    chance = np.random.default_rng(0)
    voices, excerpts, truth, time = chance.normal(size=(9, 192)), [], [], 0.0
    for turn, (speaker, lengths) in enumerate(turns):
        for seconds in lengths:
            vector = voices[speaker] + np.sqrt(noise / seconds) * chance.normal(size=192)
            embedding = (vector / np.linalg.norm(vector)).astype(np.float32)
            channel = channels and channels[turn]
            excerpts.append(Excerpt(time, time := time + seconds, channel, seconds, embedding))
            truth.append(speaker)
        time += 0.5
    return excerpts, truth


def found(excerpts, count=None):
    return in_order(find_speakers(excerpts, count).probabilities.argmax(axis=1).tolist())


def in_order(labels):
    order = list(dict.fromkeys(labels))
    return [order.index(label) for label in labels]


@pytest.mark.parametrize("noise", [0.3, 1.3, 5])
@pytest.mark.parametrize("people", [1, 2, 6])
def test_the_number_of_speakers_is_found_however_noisy_the_model(people, noise):
    excerpts, truth = planted([(turn % people, [2, 1, 3]) for turn in range(24)], noise)
    assert found(excerpts) == truth


def test_a_short_reply_goes_to_its_speaker():
    excerpts, truth = planted(
        [(0, [3, 2]), (1, [2, 2]), (0, [3]), (1, [0.3]), (0, [3]), (1, [0.2])]
    )
    assert found(excerpts) == truth


def test_a_count_gives_up_the_least_speaker_and_divides_nobody():
    excerpts, truth = planted([(0, [3] * 5), (1, [3] * 5), (2, [3])])
    assert found(excerpts, 2)[:10] == truth[:10]
    assert set(found(excerpts, 2)) == {0, 1}
    assert found(excerpts, 3) == found(excerpts, 7) == truth
    assert find_speakers(excerpts, 7).distinct == 3


@pytest.mark.parametrize("count", [None, 1, 2])
def test_like_voices_in_two_channels_are_two_speakers(count):
    excerpts, _ = planted([(0, [3, 3]), (0, [0.3])], channels=[1, 2])
    assert found(excerpts, count) == [0, 0, 1]


def test_memory_is_bounded_on_three_hours():
    excerpts, truth = planted([(turn % 4, [2, 1, 2]) for turn in range(4000)])
    tracemalloc.start()
    labels = found(excerpts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert labels == truth
    assert peak < 150e6


@pytest.mark.parametrize("length", [1, WINDOW, WINDOW + 1, 3 * WINDOW + 77])
def test_windows_cover_a_stream(length):
    samples = np.arange(length, dtype=np.float32)
    cut = list(windows(np.array_split(samples, 7)))
    for index, (offset, window) in enumerate(cut):
        assert offset * 16000 == index * STEP
        assert np.array_equal(window, samples[index * STEP :][:WINDOW])
    assert cut[-1][1][-1] == samples[-1]


def test_excerpts_end_at_pauses_breaks_and_the_lull_of_a_long_stretch():
    activity, features = np.zeros((1000, 3), bool), np.ones((1000, 80), np.float32)
    activity[:200, 0] = activity[250:750, 0] = activity[700:900, 1] = activity[950:955, 2] = True
    features[523:538] = 0
    spans = [(f[0], f[-1] + 1) for f in stretches(activity, features, np.array([120.0, 890.0]))]
    assert spans == [(0, 120), (120, 200), (250, 530), (530, 750), (700, 900)]
