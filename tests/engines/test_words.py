from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plait import Word
from plait.engines.whisper.backend.frames import FRAME_RATE
from plait.engines.whisper.processors.keywords import respelled
from plait.engines.whisper.timestamps import monotonic_starts
from plait.engines.whisper.words import timed_words


def words_of(vocabulary, tokens, languages):
    times, scores = np.arange(len(tokens) + 1) / 10, [-1] * len(tokens)
    return timed_words(*vocabulary.decode(tokens), times, scores, languages[0], languages)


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
    vocabulary = tiny.model.vocabulary
    words = words_of(vocabulary, vocabulary.encode(text), languages)
    assert " ".join(word.text for word in words) == expected
    assert all(before.end <= after.start + 1e-9 for before, after in pairwise(words))


def test_half_a_character_is_dropped(tiny):
    vocabulary = tiny.model.vocabulary
    assert [w.text for w in words_of(vocabulary, vocabulary.encode("好鼹")[:-1], ("zh",))] == ["好"]


@pytest.mark.parametrize(
    ("text", "is_banned"), [("यह meeting है। 12%", False), ("یہ", True), ("鼹", True), ("да", True)]
)
def test_other_scripts_cannot_be_decoded(tiny, text, is_banned):
    vocabulary = tiny.model.vocabulary
    assert vocabulary.writable(("hi", "en"))[vocabulary.encode(text)].all() != is_banned


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 6))
def test_time_warping_finds_what_brute_force_does(seed, rows, frames):
    scores = np.random.default_rng(seed).standard_normal((rows, frames))

    def total(starts):
        return sum(scores[row, a:b].sum() for row, (a, b) in enumerate(pairwise([*starts, frames])))

    every = ((0, *rest) for rest in combinations_with_replacement(range(frames + 1), rows - 1))
    starts = [round(time * FRAME_RATE) for time in monotonic_starts(scores)]
    assert total(starts) == pytest.approx(max(map(total, every)))


def test_a_keyword_gets_its_capitals_unless_it_may_be_an_ordinary_word():
    words = [Word(text, 0, 1, "en", 1) for text in ("duckdb's,", "us", "apple")]
    texts = [word.text for word in respelled(words, ("DuckDB", "US", "Apple"))]
    assert texts == ["DuckDB's,", "us", "apple"]
