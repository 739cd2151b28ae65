import pytest

from plait.corpus.manifest import read_manifest
from plait.text.tagger import tag_words
from plait.text.words import split_words
from plait.types.spans import Part


def labels(text, *languages):
    return " ".join(tag.language for tag in tag_words(split_words(text), languages))


@pytest.mark.parametrize(
    ("text", "languages", "expected"),
    [
        ("我想book一个meeting", "zh en", "zh zh en zh en"),
        ("yo no sé but I have no idea", "es en", "es es es en en en en en"),
        ("tengo 25 años and 3 kids", "es en", "es es es en en en"),
        ("मैं घर जा रहा हूँ मी घरी जात आहे", "hi mr", "hi hi hi hi hi mr mr mr mr"),
        ("ngiyabonga kakhulu for the help", "zu en", "zu zu en en en"),
        ("hola привет", "es en", "es und"),
    ],
)
def test_script_spelling_and_neighbours(text, languages, expected):
    assert labels(text, *languages.split()) == expected


def test_word_that_changes_script_is_mixed():
    [tag] = tag_words(["updateസും,"], ("ml", "en"))
    assert (tag.language, tag.parts) == ("mixed", (Part("update", "en"), Part("സും,", "ml")))


def test_sound_decides_an_ambiguous_word_but_cannot_overrule_script():
    assert tag_words(["no"], ("es", "en"), [{"en": 3}])[0].language == "en"
    assert tag_words(["no"], ("es", "en"), [{"es": 3}])[0].language == "es"
    assert tag_words(["我"], ("zh", "en"), [{"en": 99}])[0].language == "zh"


def test_agrees_with_the_miami_transcribers(data):
    right = [
        tag.language == truth
        for utterance in read_manifest(data / "text/es-en/train.tsv")
        if {"es", "en"} <= set(utterance.tags)
        for tag, truth in zip(
            tag_words(utterance.text.split(), ("es", "en")), utterance.tags, strict=True
        )
        if truth in ("es", "en")
    ]
    assert sum(right) / len(right) > 0.96
