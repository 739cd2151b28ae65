import numpy as np
import pytest
from builders import Loudness, silence

import plait
from plait import Notice, NoticeKind, Word
from plait.audio.speech import FRAME_SECONDS
from plait.engines import Recognition, Speech
from plait.pipeline.chunks import Chunk
from plait.pipeline.step import Progress, advance

UNTRANSCRIBED, LOW = NoticeKind.UNTRANSCRIBED_SPEECH, NoticeKind.LOW_CONFIDENCE


def chunk_of(*regions, start=0.0, is_cut=False):
    count = round(regions[-1][1] / FRAME_SECONDS)
    frames = np.arange(count) + round(start / FRAME_SECONDS)
    return Chunk(Speech(silence(count * FRAME_SECONDS), regions), frames, is_cut)


def words(start, end, confidences=None):
    """One every 0.4 s."""
    times = np.arange(start, end - 0.2, 0.4).tolist()
    pairs = zip(times, confidences or [0.9] * len(times), strict=True)
    return tuple(Word(f"w{t:.1f}", t, t + 0.4, "en", confidence) for t, confidence in pairs)


def noticed(*steps):
    done = Progress()
    for chunk, *result in steps:
        done = advance(
            done, chunk, Recognition.of(result[0], (), tuple(result[1:])), plait.Transcriber()
        )
    return [(notice.kind, notice.start, notice.end) for notice in done.notices]


@pytest.mark.parametrize(
    ("regions", "written", "expected"),
    [
        ([(0, 8)], words(0, 8), []),
        ([(0.3, 8)], (), [(0.3, 8)]),
        ([(0, 8)], words(0, 2) + words(4, 8), [(2, 4)]),
        ([(0, 8)], words(0, 2) + words(2.6, 7.8), []),
        ([(0, 8)], words(0, 2) + words(4, 4.8) + words(6, 8), [(2, 4), (4.8, 6)]),
        ([(0, 2), (2.6, 8)], words(0, 2) + words(4, 8), [(2.6, 4)]),
        ([(0, 2), (2.5, 2.9), (3.6, 8)], words(0, 2) + words(3.6, 8), [(2.5, 2.9)]),  # a reply
        ([(0, 2), (2.5, 2.7), (3.6, 8)], words(0, 2) + words(3.6, 8), []),  # a click
        ([(0, 2), (2.15, 2.55), (3.6, 8)], words(0, 2) + words(3.6, 8), []),  # a word's end
    ],
)
def test_speech_without_words_is_noticed(regions, written, expected):
    assert noticed((chunk_of(*regions), written)) == [(UNTRANSCRIBED, *e) for e in expected]


def test_notices_are_timed_in_the_recording_across_a_shortened_pause():
    frames = np.r_[1000:1125, 1250:1375]  # 32 to 36 s, and 40 to 44 s
    chunk = Chunk(Speech(silence(8), ((0.2, 3.8), (4.2, 8))), frames, False)
    notice = Notice(0.2, 3.8, "French", NoticeKind.UNDECLARED_LANGUAGE)
    assert noticed((chunk, words(6, 8), notice)) == [
        (notice.kind, 32.2, 35.8),
        (UNTRANSCRIBED, 40.2, 42),
    ]


def test_the_overlap_of_two_chunks_is_judged_once():
    first, second = chunk_of((0, 16), is_cut=True), chunk_of((0, 8), start=12)
    assert noticed((first, words(0, 12)), (second, words(0, 8))) == []
    assert noticed((first, words(0, 16)), (second, words(2.4, 8))) == []
    assert noticed((first, words(0, 10)), (second, words(6, 8))) == [(UNTRANSCRIBED, 10, 18)]


@pytest.mark.parametrize(
    ("confidences", "expected"),
    [
        ([0.9, 0.9, 0.9, 0.01, 0.01, 0.9, 0.9, 0.9, 0.9, 0.9], []),
        ([0.6] * 10, []),
        ([0.9, 0.9, 0.9, 0.3, 0.35, 0.3, 0.3, 0.35, 0.9, 0.9], [(LOW, 1.2, 3.2)]),
    ],
)
def test_only_a_run_of_low_confidence_is_noticed(confidences, expected):
    assert noticed((chunk_of((0, 4)), words(0, 4, confidences))) == expected


@pytest.mark.parametrize(("confidence", "expected"), [(0.2, [(LOW, 2.6, 3.0)]), (0.6, [])])
def test_a_reply_of_low_confidence_is_noticed(confidence, expected):
    written = words(0, 2) + words(2.6, 3, [confidence]) + words(3.6, 6)
    assert noticed((chunk_of((0, 2), (2.6, 3), (3.6, 6)), written)) == expected


def test_words_in_an_undeclared_language_get_no_second_notice():
    notice = Notice(0, 4, "French", NoticeKind.UNDECLARED_LANGUAGE)
    assert noticed((chunk_of((0, 4)), words(0, 4, [0.1] * 10), notice)) == [(notice.kind, 0, 4)]


def test_each_channel_has_its_own_notices():
    done = Progress()
    for channel in (1, 2):
        done = advance(done, chunk_of((0, 4)), Recognition.of(()), plait.Transcriber(), channel)
    assert [notice.message[:9] for notice in done.notices] == ["channel 1", "channel 2"]


def test_noise_gets_no_notice():
    class Mute(Loudness):
        def recognize_one(self, speech, hints):
            return Recognition.of(())

    noise = np.random.default_rng(0).normal(0, 0.05, len(silence(5))).astype(np.float32)
    assert plait.transcribe(noise, model=Mute()).notices == ()
