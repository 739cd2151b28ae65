from itertools import pairwise

import numpy as np
import pytest
from builders import segment, silence

from plait.engines import Speech
from plait.engines.whisper.model import Alignment, Prompt
from plait.engines.whisper.timing import (
    timed_words,
    without_loops,
)
from plait.engines.word_times import skipped_stretches


def words_of(vocabulary, tokens, languages):
    alignment = Alignment(np.arange(len(tokens) + 1) / 10, np.full(len(tokens), 0.5))
    return timed_words(*vocabulary.decode(tokens), alignment, Prompt(languages[0], languages))


@pytest.mark.parametrize(
    ("text", "languages", "expected"),
    [
        ("鼹鼠play basketball,try一下", ("zh", "en"), "鼹鼠 play basketball, try 一下"),
        ("ഒരു channel ഉണ്ട്", ("ml", "en"), "ഒരു channel ഉണ്ട്"),
        ("यह میں है", ("hi", "en"), "यह है"),
        ("It costs $ 1,500 ♪", ("en",), "It costs $1,500"),
    ],
)
def test_tokens_become_whole_words(tiny, text, languages, expected):
    vocabulary = tiny.models.writer.vocabulary
    words = words_of(vocabulary, vocabulary.encode(text), languages)
    assert " ".join(word.text for word in words) == expected
    assert all(before.end <= after.start + 1e-9 for before, after in pairwise(words))


def test_half_a_character_is_dropped(tiny):
    vocabulary = tiny.models.writer.vocabulary
    assert [w.text for w in words_of(vocabulary, vocabulary.encode("好鼹")[:-1], ("zh",))] == ["好"]


@pytest.mark.parametrize(
    ("text", "is_banned"), [("यह meeting है। 12%", False), ("یہ", True), ("鼹", True), ("да", True)]
)
def test_other_scripts_cannot_be_decoded(tiny, text, is_banned):
    vocabulary = tiny.models.writer.vocabulary
    banned = set(vocabulary.outside_scripts(("hi", "en")))
    assert bool(banned.intersection(vocabulary.encode(text))) is is_banned


@pytest.mark.parametrize("text", ["对 对 对 对 对 对", "call 5 5 5 0 0 0 0", "go on go on go on"])
def test_real_repetition_survives(text):
    words = segment(text, pace=0.13).words
    assert without_loops(words, is_cut_off=False) == list(words)


def test_repetition_without_sound_is_dropped():
    said = segment("we went home early").words
    echo = segment("we went home early " * 3, start=said[-1].end, pace=0).words
    assert without_loops(said + echo, is_cut_off=False) == list(said)


def test_loop_that_ran_out_of_tokens_leaves_its_speech_to_be_decoded_again():
    words = without_loops(segment("so then " + "and the " * 9).words, is_cut_off=True)
    assert [word.text for word in words] == ["so", "then"]
    assert skipped_stretches(words, Speech(silence(6), ((0, 6),)), 0, 6) == [(0.6, 6)]
