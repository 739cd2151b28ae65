from dataclasses import replace

import pytest

from plait.corpus.manifest import read_manifest
from plait.corpus.tagged import tagger_from
from plait.text.tagger import tag_with
from plait.types.spans import Part
from plait.types.utterance import Utterance


def share_right(tagger, rows):
    tagged = (zip(r.tags, tag_with(tagger, r.text.split()), strict=True) for r in rows if r.tags)
    right = [
        tag == predicted.language for pairs in tagged for tag, predicted in pairs if tag != "-"
    ]
    return sum(right) / len(right)


@pytest.mark.model
def test_language_without_a_word_list_is_learned_without_tags(data):
    train, dev = (read_manifest(data / f"qu-es/{name}.tsv") for name in ("train", "dev"))
    tagger = tagger_from([replace(row, tags=()) for row in train], ("qu", "es"))
    assert share_right(tagger, dev) > 0.9
    assert tag_with(tagger, ["proyectokuna"])[0].parts == (
        Part("proyecto", "es"),
        Part("kuna", "qu"),
    )


@pytest.mark.model
def test_guesses_hold_for_another_pair(data):
    lines = (data / "text/zu/train.txt").read_text(encoding="utf-8").split("\n\n")[:300]
    zulu = [" ".join(line.split()[::2]) for line in lines]
    english = [row.text for row in read_manifest(data / "en-books/test.tsv")]
    tagger = tagger_from([Utterance("", text) for text in zulu + english], ("zu", "en"))
    tags = tag_with(
        tagger, ["ngiyabonga", "kakhulu", "but", "the", "meeting", "is", "tomorrow", "ngoba"]
    )
    assert [tag.language for tag in tags] == ["zu"] * 2 + ["en"] * 5 + ["zu"]


def test_no_guess_where_script_tells_or_the_text_is_short(data):
    assert tagger_from(read_manifest(data / "ml-en/dev.tsv"), ("ml", "en")) is None
    assert tagger_from([Utterance("", "alli puncha buenos días")], ("qu", "es")) is None
