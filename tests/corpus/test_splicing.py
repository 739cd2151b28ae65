"""Each word of the sources is a tone of its own pitch, so the audio can be read back exactly."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import RATE, samples_of, silence, speak, write_wav

from plait import FileError, Word, corpus
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.manifest import read_manifest, write_manifest
from plait.corpus.splicing.sources import AlignedSource
from plait.corpus.splicing.splicer import SourcePool, splice
from plait.corpus.splicing.strategies import Strategy
from plait.types.utterance import Utterance

TEXTS = {
    "en": "one two three four and five six seven eight nine ten",
    "es": "uno dos tres, cuatro cinco seis siete ocho",
}
PITCHES = {word: 300 + 100 * n for n, word in enumerate(" ".join(TEXTS.values()).split())}
WORD = 0.4  # seconds, with a short gap at its end


def tones(text, level):
    times = np.arange(round(WORD * RATE)) / RATE
    return np.concatenate(
        [level * np.sin(2 * np.pi * PITCHES[w] * times) * (times < 0.36) for w in text.split()]
    )


def read_back(samples):
    words = {pitch: word for word, pitch in PITCHES.items()}
    parts = np.array_split(samples, round(len(samples) / RATE / WORD))
    return " ".join(
        words[round(np.abs(np.fft.rfft(p)).argmax() * RATE / len(p), -2)] for p in parts
    )


def align(utterance, language, samples):
    words = [
        Word(w, n * WORD, (n + 1) * WORD, language, 1) for n, w in enumerate(utterance.text.split())
    ]
    if utterance.text.endswith("seven"):  # it is never understood at the end of a piece
        words[-1] = replace(words[-1], confidence=0.1)
    return None if utterance.id.endswith("bad") else words


@pytest.fixture
def run(tmp_path):
    def run(strategy, count=12, seed=0):
        pools = []
        for (code, text), level in zip(TEXTS.items(), (0.01, 0.8), strict=True):
            path = write_wav(
                tmp_path / f"{code}.wav", np.concatenate([silence(1), tones(text, level)])
            )
            sources = [Utterance(f"{code}-{n}", text, path, start=1) for n in [*range(4), "bad"]]
            pools.append(SourcePool(Path(code), code, sources, align, min_tokens=3))
        return list(splice(tuple(pools), Strategy(strategy), count, tmp_path / "out", seed))

    return run


@pytest.mark.parametrize("strategy", Strategy)
def test_the_audio_says_what_the_text_and_the_records_say(run, strategy):
    for spliced in run(strategy):
        utterance, samples = spliced.utterance, samples_of(spliced.utterance.path)
        assert read_back(samples) == utterance.text
        assert set(utterance.tags) == {"es", "en"}
        sides = np.split(samples, [round(utterance.spans[0].end * RATE)])
        assert np.std(sides[0]) == pytest.approx(np.std(sides[1]), rel=0.1)
        for piece, side in zip(spliced.pieces, sides, strict=True):
            assert read_back(side) == read_back(AudioLoader().samples(piece)) == piece.text
            assert not piece.source.endswith("bad")
            assert not piece.text.endswith("seven")


def first_words_of_tails(made):
    return {spliced.pieces[1].text.split()[0] for spliced in made}


def test_where_each_strategy_cuts(run):
    assert first_words_of_tails(run("syntactic")) == {"and", "cuatro"}
    assert first_words_of_tails(run("midpoint")) in ({"five", "cinco"}, {"six", "cinco"})
    assert len(first_words_of_tails(run("random"))) > 4
    for spliced in run("balanced"):
        assert spliced.utterance.tags.count("es") == spliced.utterance.tags.count("en")


def test_parts_of_speech_go_before_word_lists():
    pos = ("NUM", "NUM", "NUM", "PUNCT", "SCONJ", "NOUN", *["NUM"] * 6)
    utterance = Utterance("u", TEXTS["en"].replace("three", "three )"), pos=pos)
    words = align(Utterance("u", TEXTS["en"]), "en", None)
    source = AlignedSource.of(utterance, "en", words, tones(TEXTS["en"], 1), min_tokens=1)
    assert [words[cut.word].text for cut in source.cuts if cut.is_syntactic] == ["four"]


def test_the_seed_decides(run):
    assert run("random") == run("random")
    assert [s.utterance.text for s in run("random")] != [
        s.utterance.text for s in run("random", seed=1)
    ]


def test_more_than_the_sources_can_give(run):
    with pytest.raises(FileError, match="only about"):
        run("midpoint", count=100)


@pytest.mark.model
def test_command_drops_a_source_with_the_wrong_text(cli, tmp_path, small):
    sentences = {
        "en": "Good morning everyone, and thank you all for coming here today.",
        "es": "Hoy vamos a hablar del nuevo proyecto con todos los amigos.",
    }
    for code, text in sentences.items():
        path = write_wav(
            tmp_path / f"{code}.wav", speak(text, tmp_path, {"en": "en-us"}.get(code, code))
        )
        texts = [text, "Purple elephants rarely compile their tax returns before noon."]
        write_manifest(
            tmp_path / f"{code}.tsv",
            [Utterance(str(n), t, path, None, (code,)) for n, t in enumerate(texts)],
        )
    outcome = cli(
        "corpus",
        "splice",
        "es.tsv",
        "en.tsv",
        "--strategy",
        "random",
        "--count",
        4,
        "--output",
        "out",
    )
    assert outcome.err.count("left out 1 that align badly") == 2
    made = read_manifest(tmp_path / "out/manifest.tsv", with_audio=True)
    assert [utterance.languages[0] for utterance in made] == ["es", "en", "es", "en"]
    assert {
        piece.source for piece in read_manifest(tmp_path / "out/pieces.tsv", with_audio=True)
    } == {"0"}
    result = corpus.splice("es.tsv", "en.tsv", "called", count=4, model=small)
    assert [utterance.text for utterance in result.utterances] == [row.text for row in made]
    assert result.to_dict()["dropped"] == {f"{code}.tsv": {"that align badly": 1} for code in TEXTS}
