import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plait import Word
from plait.audio.speech import FRAME, FRAME_SECONDS, Frame
from plait.pipeline.chunks import SlidingPacker, pack
from plait.pipeline.segments import place


def frames(flags):
    """Each frame's samples hold its own index, so that it can be traced."""
    return (Frame(np.full(FRAME, index, np.float32), flag) for index, flag in enumerate(flags))


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(4, 900)), max_size=8), st.floats(0, 2))
def test_all_speech_is_kept_and_maps_back_to_its_time(runs, lead):
    flags = [flag for pause, speech in runs for flag in [False] * pause + [True] * speech]
    seen = set()
    for chunk in pack(frames(flags), max_seconds=20, lead=lead):
        assert chunk.speech.duration <= 20
        indices = chunk.speech.samples[::FRAME].astype(int)
        seen.update(indices)
        middle = len(indices) // 2
        times = chunk.recording_times(middle * FRAME_SECONDS, (middle + 1) * FRAME_SECONDS)
        assert np.divide(times, FRAME_SECONDS) == pytest.approx(indices[middle] + np.array([0, 1]))
    assert seen >= set(np.flatnonzero(flags))


def test_long_pauses_cost_nothing():
    [chunk] = pack(frames([True] * 50 + [False] * 100 + [True] * 50), max_seconds=20)
    assert chunk.speech.duration < 120 * FRAME_SECONDS
    assert len(chunk.speech.regions) == 2


@pytest.mark.parametrize("seed", range(10))
def test_minutes_without_a_pause_lose_and_repeat_no_word(seed):
    dice = random.Random(seed)
    said = [Word(f"w{n % 7}", 0.32 * n, 0.32 * (n + 1), "en", 1) for n in range(600)]
    written = []
    for chunk in pack(frames([True] * 6000), max_seconds=20):
        # Like Whisper: times are a little off, and a word that is cut in two comes out wrong.
        heard = [
            Word(
                word.text if chunk.start <= word.start + 1e-6 < chunk.end - 0.31 else "garbled",
                max(0, word.start - chunk.start + (shift := dice.uniform(-0.2, 0.2))),
                max(0, word.end - chunk.start + shift),
                "en",
                1,
            )
            for word in said
            if word.end > chunk.start and word.start < chunk.end
        ]
        written += place(heard, chunk, written[-1] if written else None)
    assert [word.text for word in written] == [word.text for word in said]


def test_a_recognizer_can_ask_for_more_sound_before_speech():
    flags = [False] * 100 + [True] * 20
    [usual], [longer] = (pack(frames(flags), 20, lead) for lead in (0, 40 * FRAME_SECONDS))
    assert (usual.frames[0], longer.frames[0]) == (92, 60)


def sliding(flags):
    packer = SlidingPacker(window=5, step=1, pause_threshold=lambda held: 0.4)
    return [chunk for frame in frames(flags) for chunk in packer.push(frame)] + packer.flush()


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(4, 400)), min_size=1, max_size=5))
def test_sliding_windows_hold_all_speech_and_only_the_last_of_an_utterance_is_not_cut(runs):
    flags = [flag for pause, speech in runs for flag in [False] * pause + [True] * speech]
    windows = sliding(flags)
    assert {index for w in windows for index in w.frames} >= set(np.flatnonzero(flags))
    assert max(window.speech.duration for window in windows) <= 5
    assert not windows[-1].is_cut
    for window, following in pairwise(windows):
        assert window.is_cut == (following.start < window.end - 1e-6)
        assert not window.is_cut or following.end - window.end < 1.4


def test_an_utterance_that_trails_off_in_clicks_still_ends():
    windows = sliding([True] * 50 + ([False] * 9 + [True]) * 30)
    assert [window.is_cut for window in windows[-2:]] == [True, False]
