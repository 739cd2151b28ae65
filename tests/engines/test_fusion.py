"""Shallow fusion, on planted scores and on real speech."""

import random

import numpy as np
import pytest
from planted import search, vocabulary
from texts import ZH_EN, mixed_lines, training_text

import plait
from plait.corpus.manifest import read_manifest
from plait.engines.whisper.processors.fusion import Background, language_model_fusion
from plait.lm import store
from plait.lm.classes import train_classes
from plait.lm.clustering import Clustering
from plait.lm.dual import train_dual
from plait.lm.mixture import Mixture
from plait.lm.neural import LstmWeights, NeuralModel
from plait.lm.rescoring import Rescorer
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.vocabulary import Scheme, Units

LINES = ["我们开会 meeting", "the flour is white", "a flower grows", "let's go 喝水"] * 5


def ngram(lines=LINES, scheme=ZH_EN):
    return estimate(training_text(lines, scheme), NgramSettings())


def dual():
    return train_dual(training_text(LINES, split_unknown=True), NgramSettings())


def neural():
    """Without weights, it gives every word the same probability."""
    words = ngram().vocabulary
    shapes = [(len(words), 2), len(words), (1, 4, 8), (1, 8)]
    zeros = [np.zeros(shape, np.float32) for shape in shapes]
    return NeuralModel(words, LstmWeights(*zeros, np.zeros(len(words), np.int32)))


MODELS = {
    "ngram": ngram,
    "words": lambda: ngram(scheme=Scheme(("zh", "en"), Units.WORDS)),
    "subwords": lambda: ngram(scheme=Scheme(("zh", "en"), Units.SUBWORDS)),
    "dual": dual,
    "class": lambda: train_classes(training_text(LINES), NgramSettings(), Clustering(12, 2)),
    "neural": neural,
    "mixture": lambda: Mixture([ngram(), dual(), neural()]),
}


def fusion(model, weight=None):
    return language_model_fusion(vocabulary(), Rescorer(model, weight))


@pytest.mark.parametrize("kind", MODELS)
def test_every_kind_of_model_settles_a_close_call(kind):
    model = MODELS[kind]()
    for wrong, right in [("我们开会 meating.", "我们开会 meeting."), ("go河水", "go喝水")]:
        assert search({wrong: 0, right: 1}, fusion(model, 0))[0] == wrong
        assert search({wrong: 0, right: 1}, fusion(model))[0] == right
        assert search({wrong: 0, right: 11}, fusion(model))[0] == wrong


@pytest.mark.parametrize(
    ("languages", "line", "wrong", "right"),
    [
        ("ne,en", "त्यो class छ", "तयो class छ।", "त्यो class छ।"),
        ("th,en", "ฉันชอบกินข้าว", "ฉันชอบกินค่าว", "ฉันชอบกินข้าว"),
        ("ru,en", "привет мир", "Превет, мир!", "Привет, мир!"),
        ("es,en", "quiero the red one", "Quiero the read one", "Quiero the RED one"),
        ("zh,en", "我们学习", "我们雪习", "我们學習"),
        ("en", "don't go", '"Dont go"', '"Don’t go"'),
    ],
)
def test_any_script_case_and_punctuation(languages, line, wrong, right):
    model = ngram([line] * 3, Scheme(tuple(languages.split(","))))
    assert search({wrong: 0, right: 1}, fusion(model))[0] == right


def test_the_context_decides_between_known_words():
    for wrong, right in [("the flower", "the flour"), ("a flour", "a flower")]:
        assert search({wrong: 0, right: 0.5}, fusion(ngram()))[0] == right


@pytest.mark.parametrize("others", [0, 30])
def test_look_ahead_keeps_a_word_that_starts_outside_the_beam(others):
    model = ngram([*LINES, *(f"me{'x' * count}" for count in range(others))])
    costs = {f"{letter}eeting": 0 for letter in "bcdhjknp"} | {"meeting": 0.3}
    assert search(costs, fusion(model, 0))[0] != "meeting"
    assert search(costs, fusion(model))[0] == "meeting"


@pytest.mark.parametrize("text", ["meet", "meetings", "zebra, meeti.", "斑马", "привет мир", "..."])
def test_unknown_words_neither_gain_nor_lose(text):
    assert search({text: 0}, fusion(ngram())) == (text, pytest.approx(0, abs=1e-4))


def test_leaving_words_out_gains_nothing():
    for text in ["the flour zebra", "the flour grows go a"]:
        assert search({"the flour": 0.01, text: 0}, fusion(ngram()))[0] == text


def test_what_is_left_of_the_look_ahead_is_the_score_of_the_words():
    model, rng = ngram(mixed_lines(200)), random.Random(0)
    for _ in range(20):
        words = rng.choices(["may", "stay", "play", "mood", "den", "sta", "plays"], k=5)
        state, expected = model.start(), 0
        for word in words:
            score, state = model.score(state, word)
            expected += Background().log_ratio(score, len(word)) * (word in model.vocabulary)
        text = "".join(word.title() + rng.choice([" ", ", ", ". ", "-"]) for word in words)
        assert search({text: 0}, fusion(model, 1))[1] == pytest.approx(expected, abs=1e-3)


def test_a_longer_text_takes_no_more_steps_of_the_model_for_each_word(monkeypatch):
    def steps(repeats):
        model, calls = neural(), []
        step = model.step
        monkeypatch.setattr(model, "step", lambda *given: calls.append(given) or step(*given))
        search({"the flour " * repeats: 0}, fusion(model))
        return len(calls)

    assert steps(30) - steps(20) == steps(20) - steps(10) > 0


@pytest.mark.model
def test_a_model_of_the_training_text_lowers_the_errors(small, data, tmp_path):
    lines = [clip.text for clip in read_manifest(data / "ne-en/train.tsv")]
    store.save(ngram(lines, Scheme(("ne", "en"))), tmp_path / "ne.lm")
    clips = [c for c in read_manifest(data / "ne-en/dev.tsv") if not c.text.isascii()][:8]

    def errors(**settings):
        texts = [
            plait.transcribe(c.path, model=small, languages="ne,en", **settings).text for c in clips
        ]
        return plait.score([clip.text for clip in clips], texts).total.errors

    assert errors(lm=tmp_path / "ne.lm") < errors()
