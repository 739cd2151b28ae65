"""From a segment's edited text to its words."""

from dataclasses import replace
from itertools import pairwise

import pytest
from builders import EXAMPLE, RATE, Loudness, samples_of, segment
from hypothesis import given, settings
from hypothesis import strategies as st

import plait
from plait import Word
from plait.audio.arrays import AudioArray
from plait.pipeline.realignment import corrected_words
from plait.types.transcript import text_of

OLD = segment("Quiero the read one.", 1, languages=("es", "en")).words


def corrected(text, old=OLD, languages=("es", "en"), **options):
    return corrected_words(old, text, old[0].start, old[-1].end, languages, **options)


def test_a_changed_word_is_retagged_and_the_others_stay():
    words = corrected("Quiero the pequeño one.")
    assert words == [*OLD[:2], Word("pequeño", 1.6, 1.9, "es", 1), OLD[3]]


def test_punctuation_and_case_keep_the_time_and_the_native_spelling():
    old = [Word("kal", 1, 2, "hi", 0.5, native="कल")]
    assert corrected("Kal?", old, ("hi", "en")) == [Word("Kal?", 1, 2, "hi", 1, native="कल?")]


def test_several_words_share_the_time_of_one_by_their_lengths():
    first, second = corrected("Quiero the a reddish one.")[2:4]
    assert (first.start, first.end, second.start, second.end) == (1.6, 1.66, 1.66, 1.9)


def test_a_word_put_where_there_is_no_pause_takes_a_little_from_its_neighbours():
    times = [(word.start, word.end) for word in corrected("Quiero the big read one.")]
    assert times == [(1, 1.3), (1.3, 1.55), (1.55, 1.65), (1.65, 1.9), (1.9, 2.2)]


def test_words_of_unspaced_scripts_stay_as_they_were_cut():
    texts = ["我想", "book", "一", "个会", "意。"]
    old = [Word(text, n, n + 1, "zh", 0.5) for n, text in enumerate(texts)]
    assert corrected("我想book一个会议。", old) == [*old[:4], Word("议。", 4, 5, "zh", 1)]
    thai = corrected_words([], "ผมชอบกินข้าว นะ", 0, 2, ["th"])
    changed = corrected("ผมชอบกินปลา นะ", thai)
    assert (text_of(changed), changed[:2]) == ("ผมชอบกินปลา นะ", thai[:2])


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["Quiero", "the", "read", "one.", "x", "—", "好"]), max_size=7))
def test_any_edit_gives_its_text_in_words_that_follow_each_other(typed):
    words = corrected(" ".join(typed))
    assert [word.text for word in words] == typed
    assert all(type(word) is Word and word.start < word.end for word in words)
    assert all(before.end <= after.start for before, after in pairwise(words))
    assert all(OLD[0].start <= word.start and word.end <= OLD[-1].end for word in words)


def test_an_enormous_edit_is_refused():
    with pytest.raises(plait.UsageError, match="20,000 words"):
        corrected("a " * 20_001)


def test_changed_words_are_found_in_the_sound(tiny):
    samples = samples_of(EXAMPLE)[: round(3.2 * RATE)]
    text = "Good morning everyone, and thank you for coming."
    true = plait.align(samples, text, languages="en", model=tiny).words
    true = [replace(word, start=word.start + 60, end=word.end + 60) for word in true]
    old = [true[0], replace(true[1], text="mumble", end=true[5].end), *true[6:]]
    audio = AudioArray(samples[None], RATE)
    words = corrected(text, old, audio=audio, audio_start=60, recognizer=tiny)
    assert (words[0], words[6:]) == (true[0], true[6:])
    assert [w.start for w in words] == pytest.approx([w.start for w in true], abs=0.1)
    assert [w.start for w in corrected(text, old)] != pytest.approx(
        [w.start for w in true], abs=0.1
    )
    silent = corrected(text, old, audio=audio, recognizer=tiny)
    assert silent == corrected(text, old)


def test_a_model_aligns_the_native_spelling():
    heard = []

    def align(speech, words):
        heard.extend(word.text for word in words)
        return [replace(word, start=n, end=n + 1) for n, word in enumerate(words)]

    recognizer = Loudness()
    recognizer.capabilities = replace(recognizer.capabilities, align=align)
    old = [Word("kal", 0, 1, "hi", 0.5, native="कल"), Word("x", 1, 3, "en", 0.5)]
    audio = AudioArray(samples_of(EXAMPLE)[None], RATE)
    words = corrected("kal office", old, ["en"], audio=audio, recognizer=recognizer)
    assert (heard, words) == (["कल", "office"], [old[0], Word("office", 1, 2, "en", 1)])
