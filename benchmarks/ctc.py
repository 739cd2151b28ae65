"""What each part of a trained model's decoder is worth.

    python benchmarks/ctc.py MODEL TRAIN.tsv DEV.tsv TEST.tsv

Each clip is decoded whole, without the speech detector. Weights that are not the model's own are
chosen on DEV. The oracle's languages come from a forced alignment of the reference.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from plait.corpus.audio_loader import AudioLoader
from plait.corpus.manifest import read_manifest
from plait.engines.ctc.acoustic import FRAME_RATE
from plait.engines.ctc.recognizer import CtcRecognizer
from plait.engines.ctc.search import Search
from plait.engines.ctc.targets import targets, true_frames
from plait.lm.dual import train_dual
from plait.lm.mixture import Mixture
from plait.lm.neural import RnnSettings
from plait.lm.reading import as_text
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.units import usable_words
from plait.lm.vocabulary import Scheme
from plait.scoring.comparison import Comparison
from plait.scoring.measures import measure
from plait.switching.learning import DetectorKind, Examples, fit
from plait.text.tagger import SpellingTagger
from plait.training.dqn import fit_dqn
from plait.training.recurrent import train_recurrent
from plait.types.utterance import Utterance


class Set:
    def __init__(self, path, model):
        self.rows, sounds, codes = (
            read_manifest(path, with_audio=True),
            AudioLoader(),
            model.languages,
        )
        self.frames = [model.acoustic(sounds.samples(row)) for row in self.rows]
        wanted = targets(self.rows, codes, model.tagger or SpellingTagger(codes))
        self.truths = [
            true_frames(row, target, frames.units, model.alphabet, codes)
            for row, target, frames in zip(self.rows, wanted, self.frames, strict=True)
        ]
        self.examples = Examples([own.languages for own in self.frames], self.truths, FRAME_RATE)
        self.oracle = []
        for frames, truth in zip(self.frames, self.truths, strict=True):
            is_other = (truth[:, None] != np.arange(len(codes) + 1)) & (truth[:, None] >= 0)
            self.oracle.append(replace(frames, languages=np.float32(-5) * is_other))

    def score(self, search, weights, *, oracle=False):
        found = {
            row.id: Utterance(row.id, search.best(frames, weights))
            for row, frames in zip(self.rows, self.oracle if oracle else self.frames, strict=True)
        }
        return measure(Comparison.of(self.rows, found))


def show(name, score):
    print(f"| {name} | {score.mer:.1%} | {score.cer.value:.1%} |", flush=True)


def main(folder, train, dev, test):
    model = CtcRecognizer(folder, threads=1)
    dev, test, own = Set(dev, model), Set(test, model), model.card.weights
    print(own)

    def search(lm):
        return Search(model.alphabet, model.languages, lm, model.lm, model.tagger)

    def changed(**changes):
        return own.model_copy(update=changes)

    usual = search(model.lm)
    show("Greedy", test.score(usual, changed(lm=0)))
    show("Subwords, without language identification", test.score(usual, changed(language=0)))
    for name, oracle in (("with it", False), ("with the oracle's", True)):
        options = [changed(language=weight) for weight in (0.1, 0.3, 0.6)]
        best = min(options, key=lambda weights: dev.score(usual, weights, oracle=oracle).mer)
        show(f"Subwords, {name}, at {best.language}", test.score(usual, best, oracle=oracle))

    for kind in DetectorKind:
        detector = fit_dqn(dev.examples) if kind == DetectorKind.DQN else fit(kind, dev.examples)
        for name, found in (("dev", dev), ("test", test)):
            result = found.examples.measure(detector)
            print(
                f"| {kind}, {name} | {result.frame_error:.1%} | {result.speech_error:.1%} "
                f"| {result.f1:.1%} | {1000 * (result.delay or 0):.0f} ms |"
            )
    print(result)

    rows, settings = read_manifest(train), NgramSettings(model.lm.order)
    pieces, words = (
        as_text(rows, scheme, model.tagger)
        for scheme in (model.lm.vocabulary.scheme, Scheme(model.languages))
    )
    dual = train_dual(pieces.closed(usable_words([pieces], 1), split_unknown=True), settings)
    others = {
        "Subwords, dual": dual,
        "Subwords, combined": Mixture([model.lm, dual]),
        "Whole words": estimate(words.closed(usable_words([words], 1)), NgramSettings()),
    }
    others["Subwords, rescored by an LSTM"] = train_recurrent(
        pieces.closed(usable_words([pieces], 1)), RnnSettings()
    )
    for name, lm in others.items():
        show(name, test.score(search(lm), own))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
