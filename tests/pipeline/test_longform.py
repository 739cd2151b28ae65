import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from builders import EXAMPLE, RATE, Loudness, samples_of, segment, silence, transcript, write_wav

import plait
from plait import Transcriber
from plait.audio.arrays import AudioArray
from plait.options import Channels
from plait.pipeline.scripts import in_one_script
from plait.pipeline.segments import sentences
from plait.text.chinese import ChineseScript


@pytest.fixture(scope="module")
def speech():
    return samples_of(EXAMPLE)


@pytest.fixture(scope="module")
def call(speech):
    long = np.tile(speech, 2)
    return np.stack([np.append(long, silence(7)), np.append(silence(7), long)])


def test_segments_come_lazily(speech):
    recognizer = Loudness()
    run = plait.stream(np.tile(speech, 5), model=recognizer)
    assert recognizer.calls == 0
    first = next(run)
    assert (recognizer.calls, run.transcript.partial) == (1, True)
    assert (first, *run) == run.transcript.segments
    assert not run.transcript.partial


def test_separate_channels_come_in_order_of_time(call):
    segments = list(plait.stream(call, model=Loudness(), channels="separate"))
    assert [s.start for s in segments] == sorted(s.start for s in segments)
    assert min(s.start for s in segments if s.channel == 1) < 1
    assert min(s.start for s in segments if s.channel == 2) == pytest.approx(7, abs=0.3)


@pytest.mark.parametrize("channels", Channels)
@pytest.mark.parametrize("interrupt_at", [1, 2, 3])
def test_resumed_run_equals_an_unbroken_one(call, channels, interrupt_at):
    audio = AudioArray(call, RATE)
    expected = Transcriber(unbroken := Loudness(), channels=channels).start(audio).finish()
    run = Transcriber(Loudness(interrupt_at), channels=channels).start(audio)
    with pytest.raises(KeyboardInterrupt):
        run.finish()
    transcriber = Transcriber(resumed := Loudness(), channels=channels)
    assert transcriber.start(audio, run.progress).finish() == expected
    assert resumed.calls == unbroken.calls - (interrupt_at - 1)


def test_audio_is_not_held_in_memory(tmp_path, speech):
    peaks = []
    for repeats in (3, 24):
        path = write_wav(tmp_path / "long.wav", np.tile(speech, repeats))
        tracemalloc.start()
        plait.transcribe(path, model=Loudness())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (ChineseScript.SIMPLIFIED, "这个头发，很干净"),
        (ChineseScript.TRADITIONAL, "這個頭髮，很乾淨"),
    ],
)
def test_chinese_is_never_a_mixture(script, expected):
    words = in_one_script(segment("這个头发，很乾淨").words, lambda _: script)
    assert "".join(word.text for word in words) == expected


@pytest.mark.parametrize(
    ("decoded", "expected"),
    [
        ("对,|我的|parents,|我妈.|好吗?", "对，我的parents，我妈。好吗？"),
        ("有|3.5|个,|ok,|sure", "有3.5个，ok, sure"),
        ("All|in|English。", "All in English."),
    ],
)
def test_punctuation_fits_the_sentence(decoded, expected):
    words = [replace(segment("a").words[0], text=text) for text in decoded.split("|")]
    assert transcript(*sentences(words, channel=None)).text == expected


def test_japanese_keeps_its_characters():
    words = segment("東京の図書館", languages=("ja",)).words
    assert tuple(in_one_script(words, lambda _: ChineseScript.SIMPLIFIED)) == words


@pytest.mark.parametrize("samples", [silence(0), silence(0.01)])
def test_empty_array(samples):
    assert plait.transcribe(samples, model=Loudness()).segments == ()


def test_misspelt_setting(speech):
    with pytest.raises(TypeError, match="'language'"):
        plait.transcribe(speech, language="en")
