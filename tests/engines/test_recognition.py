"""Whisper on synthetic speech and on noise."""

from itertools import groupby

import numpy as np
import pytest
from builders import EXAMPLE, RATE, error_rate, samples_of, silence, speak

import plait
from plait.engines.whisper import decoding

SAID = (
    "Good morning everyone, and thank you for coming. Hoy vamos a hablar del nuevo proyecto. "
    "Please ask questions at any time. Muchas gracias a todos."
)


@pytest.mark.parametrize(("languages", "gain"), [("es,en", 1), (None, 1), ("es,en", 0.001)])
def test_example(small, languages, gain):
    result = plait.transcribe(samples_of(EXAMPLE) * gain, model=small, languages=languages)
    assert error_rate(SAID, result.text) < 0.2
    assert [code for code, _ in groupby(w.language for w in result.words)] == ["en", "es"] * 2
    assert all(
        0 <= w.start < w.end <= result.duration and 0 <= w.confidence <= 1 for w in result.words
    )


def music():
    time = np.arange(RATE // 2) / RATE
    notes = np.random.default_rng(0).choice([0, 2, 4, 5, 7, 9, 12], size=24)
    partials = [(step, n) for step in (0, 4, 7) for n in range(1, 7)]
    chords = [
        sum(
            np.sin(2 * np.pi * 220 * 2 ** ((note + step) / 12) * n * time) / n
            for step, n in partials
        )
        for note in notes
    ]
    return 0.1 * np.concatenate([chord * np.exp(-4 * time) for chord in chords])


NOISES = {
    "silence": lambda: silence(12),
    "hiss": lambda: np.random.default_rng(0).normal(0, 0.1, 12 * RATE),
    "faint hiss": lambda: np.random.default_rng(0).normal(0, 1e-4, 12 * RATE),
    "hum": lambda: sum(0.2 / n * np.sin(np.arange(12 * RATE) * n * np.pi / 160) for n in (1, 2, 3)),
    "music": music,
}


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("keywords", ["", "Kubernetes,张伟"])
def test_noise_yields_no_words(small, noise, keywords):
    assert plait.transcribe(NOISES[noise](), model=small, keywords=keywords).words == ()


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("languages", [("zh", "en"), ()])
def test_noise_that_was_taken_for_speech_yields_no_words(small, noise, languages):
    speech = plait.engines.Speech(NOISES[noise]()[: 3 * RATE].astype(np.float32), ((0.2, 2.8),))
    hints = plait.engines.Hints(languages, keywords=("Kubernetes", "张伟"))
    assert small.recognize([(speech, hints)])[0].words == ()


def test_repeated_digits_survive(small, tmp_path):
    samples = speak("My number is five five five, two two two, nine nine nine nine.", tmp_path)
    text = plait.transcribe(samples, model=small, languages="en").text
    assert "".join(filter(str.isdigit, text)) == "5552229999"


def test_keywords_set_the_spelling(small, tmp_path):
    samples = speak("Please send the report to Catherine Green today.", tmp_path)
    assert "Kathryn" not in plait.transcribe(samples, model=small, languages="en").text
    assert "Kathryn" in plait.transcribe(samples, model=small, keywords=["Kathryn Greene"]).text


def test_speech_that_outruns_the_tokens_is_decoded_to_its_end(small, tmp_path, monkeypatch):
    said = "Hoy vamos a hablar del nuevo proyecto de la empresa. Muchas gracias a todos."
    monkeypatch.setattr(decoding, "token_budget", lambda language, seconds: 9)
    result = plait.transcribe(speak(said, tmp_path, "es"), model=small, languages="es")
    assert error_rate(said, result.text) < 0.25


def test_a_quiet_voice_is_heard_beside_a_loud_one(small, tmp_path):
    said = "Please send the report to the office.", "I will do that after lunch today."
    loud, quiet = (speak(text, tmp_path) for text in said)
    result = plait.transcribe(np.concatenate([loud, quiet / 30]), model=small, languages="en")
    assert error_rate(" ".join(said), result.text) < 0.15


def test_verbatim_writes_numbers_as_they_were_said(small, tmp_path):
    samples = speak("We sold twenty five tickets in March.", tmp_path)
    tidy, verbatim = (plait.transcribe(samples, model=small, verbatim=v) for v in (False, True))
    assert "25" in tidy.text
    assert "twenty" in verbatim.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"languages": "zu,en"}, "does not know isiZulu"),
        ({"languages": "Kichwa,es"}, "does not know Kichwa"),
        ({"languages": "es", "keywords": "张伟"}, "cannot be written"),
        ({"keywords": [f"name{n}" for n in range(10_001)]}, "too many keywords"),
    ],
)
def test_refusals(tiny, settings, cause):
    with pytest.raises(plait.UsageError, match=cause):
        plait.stream(EXAMPLE, model=tiny, **settings)


def test_every_whisper_language_can_be_declared(tiny):
    from plait.text.languages import language_codes

    assert language_codes(tiny.model.languages) == tiny.model.languages
    samples = samples_of(EXAMPLE)[: 3 * RATE]
    assert plait.transcribe(samples, model=tiny, languages=tiny.model.languages).words
