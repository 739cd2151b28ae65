import threading
import time
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from builders import EXAMPLE, RATE, Loudness, error_rate, pcm_of, samples_of, silence
from hypothesis import given, settings
from hypothesis import strategies as st

import plait
from plait.corpus.manifest import read_manifest
from plait.pipeline.live import transcription


@pytest.fixture(scope="module")
def speech():
    return samples_of(EXAMPLE)


def play(live, samples, piece=RATE // 10):
    updates = []
    for first in range(0, len(samples), piece):
        live.feed(samples[first : first + piece])
        updates += live.poll()
    live.close()
    return [*updates, *live]


def finals(updates):
    return tuple(segment for update in updates for segment in update.final)


@settings(max_examples=8)
@given(st.integers(100, 200_000))
def test_final_words_do_not_depend_on_the_pieces(speech, piece):
    whole = plait.live(model=Loudness())
    whole.feed(pcm_of(speech))
    cut = plait.live(model=Loudness())
    assert finals(play(cut, pcm_of(speech), piece)) == whole.finish().segments != ()
    assert cut.transcript == whole.transcript


def test_partials_follow_the_final_words_and_give_way_to_them(speech):
    updates = play(plait.live(model=Loudness()), speech)
    assert updates[0].partial
    assert not updates[0].final
    assert not updates[-1].partial
    settled = 0
    for update in updates:
        settled = max([settled, *(segment.end for segment in update.final)])
        assert all(word.start >= settled for word in update.partial)


def test_a_pause_makes_words_final_and_so_does_a_flush(speech):
    live = plait.live(model=Loudness())
    live.feed(speech[: 2 * RATE])
    assert not finals(live.poll())
    live.flush()
    assert finals(live.poll())
    live.feed(np.concatenate([speech[: 2 * RATE], silence(1.5)]))
    assert finals(live.poll())[0].start == pytest.approx(2, abs=0.1)
    assert live.transcript.partial
    assert not live.finish().partial
    with pytest.raises(plait.UsageError, match="closed"):
        live.feed(speech)


def test_a_slow_machine_sends_fewer_partials_reports_lag_and_drops_nothing(speech, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def run(slowness):
        class Slow(Loudness):
            def recognize_one(self, speech, hints):
                now[0] += slowness * speech.duration
                return super().recognize_one(speech, hints)

        updates = play(plait.live(model=Slow()), np.tile(speech, 4))
        return finals(updates), len(updates), updates[-1].lag

    fast, able, hopeless = run(0.02), run(0.3), run(3)
    assert fast[0] == able[0] == hopeless[0]
    assert fast[1] > able[1] > hopeless[1]
    assert fast[2] < able[2] < 5 < len(speech) * 4 / RATE < hopeless[2]


def test_memory_is_bounded_even_if_nobody_reads(speech, monkeypatch):
    monkeypatch.setattr(transcription, "MAX_BACKLOG", 10)
    live = plait.live(model=Loudness())
    tracemalloc.start()
    held = []
    for _ in range(8):
        live.feed(speech)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[2] < speech.nbytes
    assert finals([*live.poll()]) == live.transcript.segments
    assert live.finish().words[-1].end > 7 * len(speech) / RATE


def test_feeding_does_not_wait_for_recognition(speech):
    live = plait.live(model=(model := Loudness()))
    entered, all_fed = threading.Event(), threading.Event()

    def recognize_one(speech, hints):
        entered.set()
        assert all_fed.wait(60)
        return Loudness().recognize_one(speech, hints)

    def feed():
        live.feed(speech)
        entered.wait(60)
        live.feed(speech)
        all_fed.set()
        live.close()

    model.recognize_one = recognize_one
    threading.Thread(target=feed).start()
    updates = list(live)
    assert updates[0].lag > len(speech) / RATE - 0.01
    assert finals(updates)[-1].end > len(speech) / RATE


def test_lost_audio_is_reported():
    live = plait.live(model=Loudness())
    live.feed(silence(2))
    live.report_gap()
    [update] = live.poll()
    assert update.notices == live.finish().notices == (plait.Notice(2, 2, "some audio was lost"),)


def test_a_failed_translation_leaves_the_words(speech, google):
    google.outage = 503
    live = plait.live(model=Loudness(), translate_to="vi")
    updates = play(live, np.tile(speech, 2))
    assert finals(updates) == live.transcript.segments
    assert len(google.requests) == 3 < len(finals(updates))
    assert ["503" in notice.message for notice in live.transcript.notices] == [True]


@pytest.mark.parametrize("name", ["es-en-dev-pause", "zh-en-dev-nopause"])
def test_real_speech_is_about_as_right_as_offline(data, small, name):
    clip = read_manifest(data / "alternating" / f"{name}.tsv")[0]
    live = plait.live(model=small, languages=clip.languages)
    live.feed(samples_of(clip.path))
    offline = plait.transcribe(clip.path, model=small, languages=clip.languages)
    transcript = live.finish()
    assert error_rate(clip.text, transcript.text) <= error_rate(clip.text, offline.text) + 0.04
    assert set(transcript.languages) == set(clip.languages)
    assert all(one.end <= other.start for one, other in pairwise(transcript.words))
