from itertools import pairwise

from builders import silence
from hypothesis import given
from hypothesis import strategies as st

from plait import Word
from plait.engines import Speech
from plait.engines.word_times import skipped_stretches, within_speech


def test_stretched_word_marks_a_skip_and_a_pause_does_not():
    words = [
        Word("one", 0, 0.4, "en", 1),
        Word("two", 0.4, 4, "en", 1),
        Word("go", 4, 5 - 0.6, "en", 1),
    ]
    assert skipped_stretches(words, Speech(silence(5), ((0, 4.4),)), 0, 5) == [(0.4, 4)]
    assert skipped_stretches(words, Speech(silence(5), ((0, 0.4), (3.6, 4.4))), 0, 5) == []


@given(st.lists(st.floats(0, 5), min_size=2, max_size=200).map(sorted))
def test_words_get_a_length_and_stay_in_order(times):
    words = [Word("w", start, end, "en", 1) for start, end in pairwise(times)]
    found = within_speech(words, Speech(silence(5), ((0.3, 2), (3, 5))))
    assert all(0 <= word.start < word.end <= 5 for word in found)
    assert all(before.end <= after.start for before, after in pairwise(found))
