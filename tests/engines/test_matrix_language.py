"""Sentences that mix languages are decoded in the matrix language, and English stays English."""

import numpy as np
import pytest
import regex
from builders import error_rate

import plait
from plait.corpus.manifest import read_manifest
from plait.engines import Speech
from plait.engines.whisper.language_id import with_lookalikes
from plait.engines.whisper.posteriors import Posteriors
from plait.engines.whisper.spans import joined_within_phrases
from plait.engines.whisper.words import timed_words
from plait.text.languages import find_language
from plait.text.mixed_examples import MIXED_EXAMPLES
from plait.text.scripts import foreign_characters
from plait.types.spans import Span


@pytest.mark.parametrize("code", MIXED_EXAMPLES)
def test_an_example_is_in_its_language_and_english(code):
    example = MIXED_EXAMPLES[code]
    assert not foreign_characters((code, "en")).search(example)
    assert all(foreign_characters((one,)).search(example) for one in (code, "en"))


def test_every_language_in_another_script_has_an_example_that_fits(tiny):
    unlike_english = {
        code for code in tiny.capabilities.languages if "Latn" not in find_language(code).scripts
    }
    assert unlike_english == MIXED_EXAMPLES.keys() - {"yue"}  # which only larger models know
    encode = tiny.model.vocabulary.encode
    assert max(len(encode(example)) for example in MIXED_EXAMPLES.values()) < 130


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (("ne", "en"), [0.2, 0, 0, 0, 0.8]),
        (("ur", "en"), [0.2, 0, 0.7, 0, 0.1]),
        (("hi", "ne"), [0.2, 0.4, 0.2, 0, 0.2]),  # Urdu is Hindi to the ear
        ((), [0.2, 0.4, 0.2, 0.1, 0.1]),
    ],
)
def test_a_declared_language_gets_what_it_is_mistaken_for(declared, expected):
    heard = np.log([[0.2, 0.4, 0.2, 0.1, 0.1]])
    scores = with_lookalikes(heard, ("en", "hi", "ur", "mr", "ne"), declared)
    assert np.exp(scores[0]) == pytest.approx(expected, abs=1e-6)


def window(probabilities, prior):
    """The posteriors of one window and its phrase, over English, Japanese and Tamil."""
    scores = np.log([probabilities])
    return Posteriors(("en", "ja", "ta"), np.array([[0, 0.4]]), scores, scores, np.log(prior))


@pytest.mark.parametrize(("prior", "best"), [([0.4, 0.3, 0.3], "en"), ([0.6, 0.399, 0.001], "ta")])
def test_a_language_does_not_lose_for_being_rare_in_training(prior, best):
    odds = window([0.6, 0.1, 0.3], prior).among(("en", "ta")).mean_odds()
    assert next(iter(odds)) == best


def test_a_misnamed_window_counts_against_english():
    misnamed = window([0.02, 0.979, 0.001], [1 / 3] * 3).among(("en", "ta"))
    assert misnamed.shares()["ta"] > 0.5


@pytest.mark.parametrize(
    ("language", "decoded", "written"),
    [
        ("ur", "Dr. نے کہا, ok? ہے. 3.5", "Dr. نے کہا، ok? ہے۔ 3.5"),
        ("ne", "plan भयो.", "plan भयो।"),
    ],
)
def test_a_language_keeps_its_own_punctuation(language, decoded, written):
    sources = [range(index, index + 1) for index in range(len(decoded))]
    times = range(len(decoded) + 1)
    words = timed_words(decoded, sources, times, [0] * len(decoded), language, (language, "en"))
    assert " ".join(word.text for word in words) == written


def test_urdu_with_english_is_neither_translated_nor_transliterated(turbo, data):
    clips = read_manifest(data / "ur-en/test.tsv")[:8]
    texts = [plait.transcribe(clip.path, model=turbo, languages="ur,en").text for clip in clips]
    assert all(regex.search(r"\p{Arabic}", text) for text in texts)
    assert error_rate(" ".join(clip.text for clip in clips), " ".join(texts)) < 0.2


def test_a_language_that_the_model_writes_poorly_is_not_translated_or_cut_short(turbo, data):
    clips = read_manifest(data / "ml-en/dev.tsv")
    for clip in (clips[0], clips[3], clips[6]):
        result = plait.transcribe(clip.path, model=turbo, languages="ml,en")
        written, spoken = (len(regex.findall(r"\p{Malayalam}", x.text)) for x in (result, clip))
        assert written > spoken / 2
        assert plait.NoticeKind.UNDECLARED_LANGUAGE not in {n.kind for n in result.notices}


def test_english_with_an_accent_stays_english(small, data):
    clips = [clip for clip in read_manifest(data / "ne-en/train.tsv") if clip.text.isascii()]
    hardest = [clip for clip in clips[:40] if regex.search("submit your|roll number", clip.text)]
    results = [plait.transcribe(clip.path, model=small, languages="ne,en") for clip in hardest]
    assert {result.languages for result in results} == {("en",)}


def test_languages_that_an_adapter_mixes_are_cut_only_at_pauses():
    speech = Speech(np.zeros(1, np.float32), ((0, 4), (4.4, 9)))
    spans = [Span(0, 2, "en"), Span(2, 4.2, "ne"), Span(4.2, 6, "en"), Span(6, 9, "hi")]
    joined = joined_within_phrases(spans, speech, ("ne", "en"))
    assert [(span.start, span.end) for span in joined] == [(0, 4.2), (4.2, 6), (6, 9)]
    assert joined_within_phrases(spans, speech, ()) == spans
