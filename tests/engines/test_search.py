"""The beam search and its logit processors, on planted scores and attention."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from builders import silence

from plait.engines import Speech
from plait.engines.whisper.backend.decoder import Prediction
from plait.engines.whisper.backend.frames import FRAME_RATE
from plait.engines.whisper.processors.coverage import AttentionWindow, Coverage, LoopGuard
from plait.engines.whisper.processors.latin import LatinPreference
from plait.engines.whisper.processors.numbers import NumbersAsWords
from plait.engines.whisper.processors.suppression import Suppression
from plait.engines.whisper.search import Beam, beam_search

WORDS = [" a", " b", " c", " d", " meeting", " the", " is", " मीटिंग", " है", " hai", " 3", " three"]
END = len(WORDS)
SPEECH = Speech(silence(3), ((0.0, 3.0),))


class Words:
    """A vocabulary with a token for each of `WORDS`."""

    def text(self, tokens):
        return "".join(WORDS[token] for token in tokens)

    def where(self, condition):
        return np.array([*(bool(condition(word.encode())) for word in WORDS), False])


def best_text(script, *processors, window=None, when_masked=None):
    """`script` gives, for the text so far, where attention is and the next words' probabilities."""

    def predict(time, chances):
        scores = np.full(END + 1, -30, np.float32)
        for word, chance in chances.items():
            scores[END if word == "." else WORDS.index(f" {word}")] = np.log(chance)
        return scores, np.eye(1, 3 * FRAME_RATE + 1, round(time * FRAME_RATE), dtype=np.float32)

    def step(beams):
        rows = [predict(*script(Words().text(tokens).strip())) for tokens in beams[0]]
        return {0: Prediction(*map(np.array, zip(*rows, strict=True)))}

    def masked(index, row, horizon):
        assert when_masked[0] < horizon
        return Prediction(*(part[None] for part in predict(*when_masked)))

    [[best, *_]] = beam_search(
        SimpleNamespace(step=step, masked=masked), [Beam(processors, END, 5, 12, window)]
    )
    return Words().text(best.tokens).strip()


def table(rows):
    return lambda text: rows.get(text, (3.0, {".": 1}))


class RandomDecoder:
    """Two tokens and the end, which is certain after four."""

    def masked(self, index, row, horizon):
        raise AssertionError("no attention window is used")

    def __init__(self, seeds):
        self.seeds = seeds

    def scores(self, index, tokens):
        chances = np.random.default_rng([self.seeds[index], len(tokens), *tokens]).dirichlet(
            [4] * 3
        )
        return np.log(chances if len(tokens) < 4 else [1e-9, 1e-9, 1])

    def step(self, beams):
        return {
            index: Prediction(
                np.array([self.scores(index, tokens) for tokens in beam], np.float32),
                np.ones((len(beam), 1, 1), np.float32),
            )
            for index, beam in beams.items()
        }


def test_a_wide_beam_finds_what_brute_force_does_for_each_of_a_batch():
    decoder = RandomDecoder(range(30))
    results = beam_search(decoder, [Beam([], 2, 50, 10) for _ in decoder.seeds])
    for index, n_best in enumerate(results):
        totals = {
            tokens: sum(decoder.scores(index, tokens[:i])[t] for i, t in enumerate([*tokens, 2]))
            for length in range(5)
            for tokens in product([0, 1], repeat=length)
        }
        likeliest = max(totals, key=totals.get)
        average = totals[likeliest] / (len(likeliest) + 1)
        assert n_best[0].tokens == max(totals, key=lambda t: totals[t] - average * len(t))
        assert [h.score for h in n_best] == pytest.approx(
            [totals[h.tokens] for h in n_best], abs=1e-4
        )
        normalised = [totals[h.tokens] - average * len(h.tokens) for h in n_best]
        assert normalised == sorted(normalised, reverse=True)
    assert len({len(best.tokens) for best, *_ in results}) > 1


def test_each_sequence_keeps_its_own_token_limit():
    def no_early_end(hypothesis, scores):
        scores[2] -= 50 * (len(hypothesis.tokens) < 4)

    beams = [Beam([no_early_end], 2, 3, limit) for limit in (2, 9)]
    results = beam_search(RandomDecoder([0, 0]), beams)
    assert [(len(r.tokens), r.has_ended) for r, *_ in results] == [(2, False), (4, True)]


def test_suppression_allows_only_its_tokens_and_no_empty_text():
    script = table({"": (0, {".": 0.6, "a": 0.3, "b": 0.1})})
    assert best_text(script) == ""
    assert best_text(script, Suppression(Words().where(lambda piece: piece != b" a"), END)) == "b"


def test_coverage_does_not_end_before_the_speech():
    start = {"": (0, {"a": 1}), "a": (0.7, {".": 0.95, "b": 0.05})}
    rows = table(start | {"a b": (1.4, {"c": 1}), "a b c": (2.1, {"d": 1})})
    assert best_text(rows) == "a"
    assert best_text(rows, Coverage(SPEECH, END)) == "a b c d"
    assert best_text(rows, Coverage(Speech(silence(3), ((0.0, 0.7),)), END)) == "a"


def test_coverage_makes_nothing_up_where_attention_is_stuck():
    def script(text):
        return 0.1, {"a": 0.1, "b": 0.1, "c": 0.1, ".": 0.3} if text else {"d": 1}

    assert best_text(script, Coverage(SPEECH, END)) == "d"


def test_coverage_keeps_a_short_first_word():
    def script(text):
        time, word = {"b": (1.5, "c"), "c": (2.2, "d"), "d": (3, ".")}.get(text[-1:], (0.8, "b"))
        return time, {word: 1}

    coverage, window = Coverage(SPEECH, END), AttentionWindow(SPEECH)
    assert best_text(script, coverage) == "b c d"
    assert best_text(script, coverage, window=window, when_masked=(0, {"a": 0.3})) == "a b c d"


def test_an_early_end_does_not_cut_off_speech_that_is_hard_to_follow():
    def script(text):
        count = len(text.split())
        if count == 11:
            return 3.0, {".": 1}
        return count / 4, {"a": 0.4, ".": 0.2 if count == 1 else 1e-9}

    assert len(best_text(script).split()) == 11


def test_coverage_does_not_jump_over_speech_but_does_over_a_pause():
    script = table(
        {
            "": (0, {"d": 0.9, "a": 0.1}),
            "a": (0.7, {"b": 1}),
            "a b": (1.4, {"c": 1}),
            "a b c": (2.2, {"d": 1}),
        }
    )
    assert best_text(script) == "d"
    assert best_text(script, Coverage(SPEECH, END)) == "a b c d"
    assert best_text(script, Coverage(Speech(silence(3), ((2.6, 3.0),)), END)) == "d"


def test_the_attention_window_finds_words_that_a_jump_hid():
    rows = {"": (2.6, {"d": 1}), "a": (0.7, {"b": 1}), "a b": (1.4, {"c": 1})}
    script = table(rows | {"a b c": (2.4, {"d": 1})})
    coverage, window = Coverage(SPEECH, END), AttentionWindow(SPEECH)
    assert best_text(script, coverage) == "d"
    assert best_text(script, coverage, window=window, when_masked=(0, {"a": 0.9})) == "a b c d"
    # It was noise that the decoder jumped over.
    assert best_text(script, coverage, window=window, when_masked=(0, {"a": 1e-6})) == "d"


@pytest.mark.parametrize(("pace", "most"), [(0, 3), (0.15, 8)])
def test_a_loop_ends_and_a_repetition_that_takes_time_stays(pace, most):
    def script(text):
        count = len(text.split())
        return pace * count, {"a": 0.999, ".": 0.001} if count < 2 else {
            "a": 0.95 if count < 8 else 0.001,
            ".": 0.05 if count < 8 else 1,
        }

    assert len(best_text(script).split()) == 8
    assert most - 1 <= len(best_text(script, LoopGuard()).split()) <= most


def test_an_english_word_is_preferred_in_latin_letters():
    script = table({"": (0, {"मीटिंग": 0.8, "meeting": 0.2})})
    assert best_text(script) == "मीटिंग"
    assert best_text(script, LatinPreference(Words())) == "meeting"


@pytest.mark.parametrize(
    ("before", "rival"), [("मीटिंग", "is"), ("मीटिंग", "the"), ("meeting", "three")]
)
def test_a_translation_gets_no_bonus(before, rival):
    script = table({"": (0, {before: 1}), before: (1, {"है": 0.55, rival: 0.45})})
    assert best_text(script, LatinPreference(Words())) == f"{before} है"


@pytest.mark.parametrize(("in_words", "expected"), [(0.05, "three"), (1e-5, "3")])
def test_verbatim_numbers_are_words_unless_the_model_insists(in_words, expected):
    script = table({"": (0, {"3": 0.9, "three": in_words})})
    assert best_text(script, NumbersAsWords(Words())) == expected
