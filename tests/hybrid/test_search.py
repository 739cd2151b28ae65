"""Graphs and the search, on planted frames."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from texts import ZH_EN, training_text

from plait.engines import Hints, Speech
from plait.engines.folder import LANGUAGE_MODEL
from plait.engines.hybrid import folder as names
from plait.engines.hybrid.acoustic import HybridAcousticModel, HybridFrames
from plait.engines.hybrid.archives import read_matrices, write_matrices
from plait.engines.hybrid.folder import AcousticModelKind, HybridCard, HybridWeights
from plait.engines.hybrid.gaussians import Gmms
from plait.engines.hybrid.kaldi import Kaldi
from plait.engines.hybrid.phones import SILENCE, PhoneTable
from plait.engines.hybrid.recognizer import HybridRecognizer
from plait.lexicon import Lexicon
from plait.lexicon import store as lexicons
from plait.lexicon.building import Builder
from plait.lexicon.g2p import pronounce
from plait.lexicon.words import spelling_of
from plait.lm import store
from plait.lm.classes import train_classes
from plait.lm.clustering import Clustering
from plait.lm.dual import train_dual
from plait.lm.mixture import Mixture
from plait.lm.neural import LstmWeights, NeuralModel
from plait.lm.rescoring import Rescorer
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.vocabulary import Scheme, Units
from plait.training.hybrid import trees
from plait.types.transcript import Word

pytestmark = pytest.mark.kaldi

CODES = ("zh", "en")
LINES = ["我们 book a hall", "we book a meeting", "我们 喝水", "they see 水", "the sea"] * 4
WORDS = [*" ".join(LINES).split(), "took"]  # the last is in the lexicon alone
STATE = 3  # frames
ONE_FRAME = np.zeros((1, 1), np.float32)


def ngram(lines=LINES, scheme=ZH_EN):
    return estimate(training_text(lines, scheme), NgramSettings())


def dual():
    return train_dual(training_text(LINES, split_unknown=True), NgramSettings())


MODELS = {
    "words": lambda: ngram(scheme=Scheme(CODES, Units.WORDS)),
    "characters": ngram,
    "subwords": lambda: ngram(scheme=Scheme(CODES, Units.SUBWORDS)),
    "dual": dual,
    "class": lambda: train_classes(training_text(LINES), NgramSettings(), Clustering(4, 2)),
    "mixed": lambda: Mixture([ngram(), ngram(["a cat"])], [9, 1]),
    "combined": lambda: Mixture([ngram(), dual()]),
}


@pytest.fixture(scope="module")
def folder(with_kaldi, tmp_path_factory):
    """Untrained monophones. Each phone has three densities, in the order of the table."""
    folder, builder = tmp_path_factory.mktemp("a model |"), Builder(Lexicon(CODES, ()))
    builder.add_words(spelling_of(word, None, CODES) for word in WORDS)
    lexicon = builder.finish()[0]
    table, kaldi = PhoneTable(lexicon.phones), Kaldi(folder, "", folder / "log")
    sets = [[1], [2], *(table.numbers_of([phone]) for phone in table.phones)]
    kaldi.write("sets", "".join(" ".join(map(str, own)) + "\n" for own in sets))
    kaldi.write("topology", trees.gaussian_topology(table))
    kaldi.run(f"gmm-init-mono --shared-phones=sets topology 1 {names.MODEL} {names.TREE}")
    lexicons.save(lexicon, folder / names.LEXICON)
    store.save(ngram(), folder / LANGUAGE_MODEL)
    weights = HybridWeights(acoustic_scale=0.5, language=1)
    HybridCard(
        stage="",
        kind=AcousticModelKind.DELTAS,
        languages=CODES,
        phones=table.phones,
        weights=weights,
    ).save(folder)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return HybridRecognizer(folder)


@pytest.fixture
def say(model, monkeypatch):
    """Plant frames. `.` is a pause, and `a/b` two words that fit alike."""

    def densities(word):
        if word == ".":
            return [SILENCE - 1]
        entry = pronounce(word, "en" if word.isascii() else "zh")[0]
        return [2 + model.decoder.card.phones.index(phone) for phone in entry.phones]

    def plant(text, languages=None):
        options = (zip(*map(densities, own.split("/")), strict=True) for own in text.split())
        phones = [np.array(own) for word in options for own in word]
        states = np.full(
            (3 * len(phones), 3 * (2 + len(model.decoder.card.phones))), -20, np.float32
        )
        for number, row in enumerate(states):
            row[3 * phones[number // 3] + number % 3] = 0
        heard = languages and np.log(np.tile(np.float32([*languages, 0.01]), (len(states), 1)))
        frames = HybridFrames(states.repeat(STATE, axis=0), heard)
        monkeypatch.setattr(HybridAcousticModel, "__call__", lambda *_: {0: frames})
        return Speech(np.zeros(160 * len(frames.states), np.float32), ())

    return plant


def text(model, speech, **hints):
    return " ".join(word.text for word in model.recognize([(speech, Hints(**hints))])[0].words)


def test_the_likelihoods_of_mixtures_of_any_size_are_kaldis(folder, kaldi):
    random = np.random.default_rng(0)
    shutil.copy(folder / names.MODEL, kaldi.folder / "single")
    counts = random.integers(20, 2000, len(Gmms(kaldi, "single").log_likelihoods(ONE_FRAME)[0]))
    kaldi.write("counts", f"[ {' '.join(map(str, counts))} ]")
    kaldi.run("gmm-mixup --mix-up=400 --power=1 --perturb-factor=2 single counts mixed")
    features = random.normal(0, 3, (300, 1)).astype(np.float32)
    expected = kaldi.run("gmm-compute-likes mixed ark:- ark:-", stdin=write_matrices({0: features}))
    actual = Gmms(kaldi, "mixed").log_likelihoods(features)
    np.testing.assert_allclose(actual, read_matrices(expected)[0], atol=1e-3)


def test_a_batch_that_is_shared_between_cores_keeps_its_order(folder, say, monkeypatch):
    lines, planted, batch = ["we book a hall", "they see", "the sea", "a meeting"], {}, []
    for line in lines:
        batch.append((speech := say(f". {line} ."), Hints()))
        planted[id(speech.samples)] = HybridAcousticModel.__call__()[0]
    monkeypatch.setattr(
        HybridAcousticModel,
        "__call__",
        lambda _, waveforms, graph: {n: planted[id(samples)] for n, samples in waveforms.items()},
    )
    results = HybridRecognizer(folder, threads=3).recognize(batch)
    assert [" ".join(word.text for word in result.words) for result in results] == lines


@pytest.mark.parametrize("name", MODELS)
def test_words_come_with_their_times_and_languages(model, say, name):
    hints = Hints(rescorer=Rescorer(MODELS[name]()))
    words = model.recognize([(say(". 我们 book . a hall ."), hints)])[0].words
    assert [(word.text, word.language) for word in words] == [
        ("我们", "zh"),
        *((word, "en") for word in ("book", "a", "hall")),
    ]
    phones = [(word.start / 0.09, word.end / 0.09) for word in words]
    assert np.allclose(phones, [(1, 4), (4, 7), (8, 9), (9, 12)])


def test_a_homophone_is_the_second_hypothesis(model, say):
    [result] = model.recognize([(say("meeting see"), Hints(n_best=2))])
    assert {hypothesis.words[1].text for hypothesis in result.hypotheses} == {"sea", "see"}


def test_the_language_model_tells_homophones_apart(model, say):
    assert text(model, say("they see 水")) == "they see 水"
    assert text(model, say("the see")) == "the sea"
    sure, unsure = model.recognize([(say("meeting see"), Hints())])[0].words
    assert sure.confidence > 0.95 > unsure.confidence > 0.3


@pytest.mark.parametrize("favourite", ["see", "sea"])
def test_a_neural_model_rescores(model, say, favourite):
    vocabulary = model.decoder.lm.vocabulary
    size = len(vocabulary)
    biases = 30 * (np.arange(size) == vocabulary.index(favourite)).astype(np.float32)
    zeros = [np.zeros(shape, np.float32) for shape in ((size, 1), (1, 2, 4), (1, 4))]
    network = LstmWeights(zeros[0], biases, *zeros[1:], np.zeros(size, np.int32))
    given = Rescorer(NeuralModel(vocabulary, network))
    assert text(model, say("meeting see"), rescorer=given) == f"meeting {favourite}"


@pytest.mark.parametrize("name", ["characters", "dual", "class"])
def test_words_that_the_language_model_lacks(model, say, name):
    given = Rescorer(MODELS[name]())
    assert text(model, say("we took a hall"), rescorer=given) == "we took a hall"
    assert text(model, say("we see look"), rescorer=given, keywords=("LOOK",)) == "we see LOOK"


def test_pieces_spell_new_words(model, say):
    found = text(model, say("we . hook"), rescorer=Rescorer(MODELS["subwords"]()))
    assert re.fullmatch("we ho+k", found)


@pytest.mark.parametrize(("languages", "expected"), [((0.9, 0.1), "水"), ((0.1, 0.9), "we")])
def test_the_language_stream_weighs_in(model, say, languages, expected):
    assert text(model, say(". we/水 .", languages)) == expected


def test_it_aligns_and_doubts_a_wrong_word(model, say):
    speech = say(". we book . a hall")
    words = [Word(own, 0, 0, "en", 0) for own in ("We", "book,", "a", "hall")]
    timed = model.align(speech, words)
    assert np.allclose([word.start / 0.09 for word in timed], [1, 3, 7, 8])
    assert [word.confidence for word in timed] == [1] * 4
    wrong = model.align(speech, [*words[:3], replace(words[3], text="see")])
    assert wrong[3].confidence < 0.5
    assert {word.confidence for word in model.align(speech, words * 20)} == {0}


def test_adding_a_word_changes_only_the_lexicon(folder, say, cli, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "m")
    (tmp_path / "new.txt").write_text("Buuk B UH K IY\n")
    assert "Added 1" in cli("lexicon", "add", copy, "new.txt").err
    assert text(HybridRecognizer(copy), say("we bookie")) == "we buuk"
    changed = [
        own.name for own in copy.iterdir() if own.read_bytes() != (folder / own.name).read_bytes()
    ]
    assert changed == [names.LEXICON]
