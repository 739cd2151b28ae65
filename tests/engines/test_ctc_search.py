"""The CTC engine's search and alignment, on planted frames."""

import itertools
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import ZH_EN, training_text

from plait.engines.ctc.acoustic import CtcFrames
from plait.engines.ctc.alignment import align
from plait.engines.ctc.alphabet import BLANK, Alphabet, transcription
from plait.engines.ctc.folder import CtcWeights
from plait.engines.ctc.search import Search, greedy
from plait.engines.ctc.targets import targets
from plait.errors import UsageError
from plait.lm.classes import train_classes
from plait.lm.clustering import Clustering
from plait.lm.dual import train_dual
from plait.lm.mixture import Mixture
from plait.lm.neural import LstmWeights, NeuralModel
from plait.lm.reading import as_text
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.units import usable_words
from plait.lm.vocabulary import Scheme, Units
from plait.text.tagger import SpellingTagger
from plait.types.utterance import Utterance

LINES = ["我想 book a hall", "we book a meeting", "我想喝水", "the hall is full", "他 took 水"] * 4
ALPHABET = Alphabet.of([*map(transcription, LINES), "abcdefghijklmnopqrstuvwxyz"])
WEIGHTS = CtcWeights(lm=0.8, word_bonus=0)


def planted(*pieces, alphabet=ALPHABET, language=(0.5, 0.5)):
    """Text that is plain to hear, and pairs of letters of which the first sounds likelier."""
    rows = []
    for piece in pieces:
        for options in [piece] if isinstance(piece, tuple) else piece:
            row = np.full(len(alphabet), 1e-5)
            row[alphabet.encode("".join(options))] = [0.6, 0.4] if len(options) == 2 else 1
            blank = np.where(np.arange(len(alphabet)) == BLANK, 1, 1e-5)
            rows += [row, row, blank, blank]
    languages = np.tile([*language, 1e-3], (len(rows), 1))
    return CtcFrames(np.log(rows, dtype=np.float32), np.log(languages, dtype=np.float32))


def ngram(lines=LINES, scheme=ZH_EN):
    return estimate(training_text(lines, scheme), NgramSettings())


def dual():
    return train_dual(training_text(LINES, split_unknown=True), NgramSettings())


def unigram_network(vocabulary, favourite):
    size = len(vocabulary)
    biases = 30 * (np.arange(size) == vocabulary.index(favourite)).astype(np.float32)
    zeros = [np.zeros(shape, np.float32) for shape in ((size, 1), (1, 2, 4), (1, 4))]
    return NeuralModel(
        vocabulary, LstmWeights(zeros[0], biases, *zeros[1:], np.zeros(size, np.int32))
    )


MODELS = {
    "words": ngram,
    "han words": lambda: ngram(scheme=Scheme(("zh", "en"), Units.WORDS)),
    "subwords": lambda: ngram(scheme=Scheme(("zh", "en"), Units.SUBWORDS)),
    "dual": dual,
    "class": lambda: train_classes(training_text(LINES), NgramSettings(), Clustering(4, 2)),
    "mixed": lambda: Mixture([ngram(), ngram(["a cat"])], [9, 1]),
    "combined": lambda: Mixture([ngram(), dual()]),
}


@cache
def search(name):
    return Search(ALPHABET, ("zh", "en"), MODELS[name]())


@pytest.mark.parametrize("name", MODELS)
def test_the_language_model_settles_doubts(name):
    frames = planted("我", ("喝", "想"), " ", ("c", "b"), "ook a h", ("e", "a"), "ll")
    assert greedy(frames, ALPHABET) == "我喝 cook a hell"
    assert search(name).best(frames, WEIGHTS) == "我想 book a hall"
    assert search(name).best(frames, CtcWeights(lm=0)) == "我喝 cook a hell"


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("text", ["we took a hallmate", "the tool水", "we book a hal", " is full "])
def test_it_spells_words_that_it_never_saw(name, text):
    assert search(name).best(planted(text), CtcWeights(lm=0.4)) == text.strip()


def test_alternatives_follow_the_best_text():
    frames = planted("we ", ("t", "b"), "ook a meeting")
    entries = search("words").n_best(frames, CtcWeights(lm=0.3), size=5)
    assert [*dict.fromkeys(entry.text for entry in entries)][:2] == [
        "we book a meeting",
        "we took a meeting",
    ]


def test_silence_gives_no_words_though_the_dual_model_forbids_that():
    frames = planted("a")
    assert search("dual").best(CtcFrames(frames.units[2:], frames.languages[2:]), WEIGHTS) == ""


def test_a_neural_model_rescores_the_candidates():
    first, frames = ngram(["we book", "we took"]), planted("we ", ("b", "t"), "ook")
    neural = unigram_network(first.vocabulary, "took")
    assert Search(ALPHABET, (), first).best(frames, WEIGHTS) == "we book"
    assert Search(ALPHABET, (), neural, first).best(frames, WEIGHTS) == "we took"
    with pytest.raises(UsageError, match="only rescores"):
        Search(ALPHABET, (), neural)


def test_a_keyword_wins_a_close_call():
    frames = planted("we ", ("b", "t"), "ook a meeting")
    assert search("words").best(frames, CtcWeights(lm=0.3), ["Took"]) == "we took a meeting"


def test_the_frames_language_joins_the_search():
    rows = [Utterance("", "casa", tags=("es",)), Utterance("", "case", tags=("en",))]
    text = as_text(rows, Scheme(("es", "en")))
    model = estimate(text.closed(usable_words([text], 1)), NgramSettings())
    searcher, frames = (
        Search(ALPHABET, ("es", "en"), model),
        planted("cas", ("a", "e"), language=(0.2, 0.8)),
    )
    assert searcher.best(frames, CtcWeights(language=0)) == "casa"
    assert searcher.best(frames, CtcWeights(language=0.3)) == "case"


def test_an_alphabet_of_thousands():
    han = "".join(map(chr, range(0x4E00, 0x4E00 + 2000)))
    lines = [transcription(han[n : n + 5]) for n in range(0, 2000, 5)]
    alphabet = Alphabet.of(lines)
    frames = planted(lines[7][:3], (lines[9][0], lines[7][3]), lines[7][4], alphabet=alphabet)
    assert Search(alphabet, (), ngram(lines, Scheme())).best(frames, WEIGHTS) == lines[7]


@given(st.text("ab", max_size=4), st.integers(1, 6), st.integers(0, 99))
def test_alignment_is_the_best_of_all_paths(text, length, seed):
    alphabet = Alphabet(" ab")
    scores, units = np.random.default_rng(seed).normal(size=(length, 4)), alphabet.encode(text)
    paths = [p for p in itertools.product([0, 2, 3], repeat=length) if alphabet.decode(p) == text]
    alignment = align(scores, units)
    assert (alignment is None) == (not paths)
    if alignment:
        path = np.zeros(length, int)
        for unit, first, last in zip(units, alignment.firsts, alignment.lasts, strict=True):
            path[first : last + 1] = unit
        assert tuple(path) == max(paths, key=lambda p: scores[range(length), p].sum())


def test_frames_take_the_language_of_their_letters():
    [target] = targets([Utterance("", "我想book, 15")], ("zh", "en"), SpellingTagger(("zh", "en")))
    assert (target.text, target.labels.tolist()) == (
        "我想 book 15",
        [0, 0, -1, 1, 1, 1, 1, -1, -1, -1],
    )
    speech = planted("我想 book").units
    labels = target.frame_labels(np.vstack([speech, *[speech[-1:]] * 20]), ALPHABET, silence=2)
    assert [label for label, _ in itertools.groupby(labels)][:2] == [0, 1]
    assert 8 <= (labels == 0).sum() <= 10
    assert (labels == 2).sum() >= 7
