import json
from pathlib import Path

import pytest
from builders import EXAMPLE, Loudness

import plait
from plait.corpus.manifest import read_manifest
from plait.corpus.tagged import tagged_sentences
from plait.engines import Recognition
from plait.text.crf import TrainedTagger
from plait.text.tagger import tag_with
from plait.types.spans import MIXED, Part
from plait.types.utterance import Utterance

# A made-up corpus, in which the Kichwa plural goes on Spanish nouns.
NATIVE = ["wasi", "runa", "warmi", "allku", "wawa", "mashi"]
BORROWED = ["proyecto", "escuela", "nieto", "ciudad", "vecino", "libro", "carro", "gente"]


@pytest.fixture
def trained(cli):
    rows = [
        f"{n}kuna {b}kuna shamun y el {b}\tqu mixed qu - es es" for n in NATIVE for b in BORROWED
    ]
    Path("train.tsv").write_text(
        "id\ttext\ttags\n" + "".join(f"{i}\t{r}\n" for i, r in enumerate(rows))
    )
    assert cli("tag", "train.tsv", "--train", "-o", "tagger.json").status == 0
    return Path("tagger.json")


def test_an_unseen_word_that_switches_inside_itself(trained):
    tags = tag_with(TrainedTagger.load(trained), ["wasikuna", "Hermanokuna,", "shamun", "привет"])
    assert [tag.language for tag in tags] == ["qu", MIXED, "qu", "und"]
    assert tags[1].parts == (Part("Hermano", "es"), Part("kuna,", "qu"))


def test_tag_and_score_use_it(trained, cli):
    Path("r.tsv").write_text("id\ttext\na\truna hermanokuna shamun\n")
    assert "hermanokuna/mixed" in cli("tag", "r.tsv", "--tagger", trained).out
    score = json.loads(cli("score", "r.tsv", "r.tsv", "--tagger", trained, "--json").out)
    assert {code: counts["tokens"] for code, counts in score["languages"].items()} == {
        "qu": 2,
        MIXED: 1,
    }


def test_transcribe_uses_it_for_the_languages_that_it_knows(trained):
    class Writer(Loudness):
        def recognize_one(self, speech, hints):
            labelled = [("runa", "es"), ("hermanokuna", "es"), ("shamun", "es"), ("hello", "en")]
            return Recognition.of(
                tuple(
                    plait.Word(text, n, n + 1, code, 1) for n, (text, code) in enumerate(labelled)
                )
            )

    words = plait.transcribe(EXAMPLE, model=Writer(), tagger=trained).words
    assert [word.language for word in words[:4]] == ["qu", MIXED, "qu", "en"]


@pytest.mark.parametrize(
    ("text", "cause"), [('{"version": 2}', "newer plait"), ("x", "not a tagger")]
)
def test_bad_file(tmp_path, text, cause):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(plait.FileError, match=f"t.json: .*{cause}"):
        TrainedTagger.load(tmp_path / "t.json")


def test_a_romanised_language_is_learned_and_swapped_tags_are_not(cli):
    rows = ["mujhe yeh movie pasand hai\thi hi en hi hi", "the movie is good\ten en en en"] * 9
    Path("m.tsv").write_text(
        "id\ttext\ttags\n" + "".join(f"{i}\t{r}\n" for i, r in enumerate(rows))
    )
    cli("tag", "m.tsv", "--train", "-o", "t.json")
    assert "yeh/hi movie/en" in cli("tag", "m.tsv", "--tagger", "t.json").out
    right, swapped = (
        Utterance(a, "the casa", tags=(a, b)) for a, b in [("en", "es"), ("es", "en")]
    )
    assert tagged_sentences([right, swapped]) == ([(["the", "casa"], ["en", "es"])], ["es"])


def test_training_needs_tags(cli):
    Path("m.tsv").write_text("id\ttext\na\thola\n")
    assert "needs a tags column" in cli("tag", "m.tsv", "--train", "-o", "t.json").err


@pytest.mark.model
def test_learns_kichwa_from_its_corpus(data):
    tagger = TrainedTagger.train(tagged_sentences(read_manifest(data / "qu-es/train.tsv"))[0])
    right = [
        predicted.language == truth
        for utterance in read_manifest(data / "qu-es/dev.tsv")
        for predicted, truth in zip(
            tag_with(tagger, utterance.text.split()), utterance.tags, strict=False
        )
        if truth != "-"
    ]
    assert sum(right) / len(right) > 0.95
