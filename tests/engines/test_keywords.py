"""Contextual biasing, on planted scores and on synthetic speech."""

import random
import string

import pytest
from builders import speak
from planted import search, vocabulary

import plait
from plait.engines import Hints
from plait.engines.whisper.processors import keywords
from plait.engines.whisper.processors.keywords import keyword_biasing
from plait.engines.whisper.recognizer import WhisperRecognizer
from plait.errors import UsageError

rng = random.Random(0)
DISTRACTORS = tuple("".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(999))


def biasing(*words):
    return keyword_biasing(vocabulary(), words)


@pytest.mark.parametrize("others", [(), DISTRACTORS], ids=["alone", "among-1000"])
@pytest.mark.parametrize(
    ("keyword", "wrong", "right"),
    [
        ("Kathryn Greene", "to Catherine Green.", "to Kathryn Greene."),
        ("kathryn", "Catherine's", "Kathryn's"),
        ("Zoe\u0308", "Zoey", "Zoë"),
        ("COVID-19", "covert 19", "Covid 19"),
        ("张伟", "我们找章伟开会", "我们找张伟开会"),
        ("iPhone 手机", "iPhone收集", "iPhone手机"),
        ("काठमाडौं", "म काठमान्डु।", "म काठमाडौं।"),
        ("สมชาย", "คุณสมชัยมา", "คุณสมชายมา"),
    ],
)
def test_a_keyword_wins_a_close_call_only(keyword, wrong, right, others):
    assert search({wrong: 0, right: 2}, biasing(keyword, *others))[0] == right
    assert search({wrong: 0, right: 8}, biasing(keyword, *others))[0] == wrong


@pytest.mark.parametrize(
    "text", ["Kathryn", "Kathryn Green.", "Kathryn Greener", "McKathryn Greene"]
)
def test_the_bonus_is_taken_back_unless_the_keyword_is_whole(text):
    assert search({text: 0}, biasing("Kathryn Greene")) == (text, pytest.approx(0, abs=1e-4))


def test_a_keyword_may_start_inside_one_that_is_not_completed():
    _, alone = search({"York": 0}, biasing("York"))
    _, inside = search({"New York": 0}, biasing("York", "New York Times"))
    assert inside == pytest.approx(alone)
    assert alone > 1


def test_keywords_without_letters_do_nothing():
    assert search({"a... b": 0}, biasing("...", "+"))[1] == 0


def test_a_list_is_built_once(monkeypatch):
    biasing("once", *DISTRACTORS)
    monkeypatch.delattr(keywords, "TextScorer")
    assert search({"ones": 0, "once": 1}, biasing("once", *DISTRACTORS))[0] == "once"


def test_too_many_keywords_are_refused():
    recognizer, words = WhisperRecognizer(None, None), tuple(map(str, range(10_001)))
    recognizer.check(Hints(keywords=words[1:]))
    with pytest.raises(UsageError, match="too many keywords: 10,001"):
        recognizer.check(Hints(keywords=words))


@pytest.mark.model
def test_a_list_too_long_for_the_prompt_sets_the_spelling(small, tmp_path):
    samples = speak("We store the tables in Duck DB and run them with Dagster.", tmp_path)

    def text(*words):
        return plait.transcribe(samples, model=small, languages="en", keywords=words).text.lower()

    assert "duckdb" not in text(*DISTRACTORS)
    assert "duckdb" in text("DuckDB", *DISTRACTORS)
