"""What each stage of a hybrid model is worth, and each part of its decoder.

    python benchmarks/hybrid.py TRAIN.tsv DEV.tsv TEST.tsv MODEL [STAGE...]

Each STAGE is a folder that `--keep-stages` left. Clips are decoded whole, without the speech
detector. The weights of the languages are chosen on DEV, and the oracle's languages come from a
forced alignment of the reference.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from plait.corpus.manifest import Utterance, read_manifest
from plait.corpus.sounds import Sounds
from plait.engines.hybrid.acoustic import LANGUAGE_RATE
from plait.engines.hybrid.decoder import Decoder
from plait.lexicon.words import label_of, text_of, words_of
from plait.lm.dual import train_dual
from plait.lm.mixture import Mixture
from plait.lm.reading import as_text
from plait.lm.smoothing import Estimation
from plait.lm.units import usable_words
from plait.scoring.comparison import Comparison
from plait.scoring.measures import measure
from plait.text.tagger import SpellingTagger

BATCH = 20


def heard(decoder, rows):
    """The frames of the clips, a batch at a time."""
    sounds = Sounds()
    for first in range(0, len(rows), BATCH):
        batch = enumerate(rows[first:][:BATCH], first)
        yield decoder.frames({n: sounds.samples(row) for n, row in batch}, decoder.plan())


def with_oracle(decoder, rows, batches):
    codes, every = decoder.card.languages, round(decoder.acoustic.frame_rate / LANGUAGE_RATE)
    said = list(words_of(rows, codes, decoder.tagger or SpellingTagger(codes)))

    def told(number, frames):
        entries = [decoder.entries(text_of(word), label_of(word)) for word in said[number]]
        truth = decoder.table.frame_labels(decoder.align(frames, entries), codes)[::every]
        is_other = truth[:, None] != np.arange(len(codes) + 1)
        return replace(frames, languages=np.float32(-5) * is_other) if len(truth) else frames

    return [{n: told(n, own) for n, own in batch.items()} for batch in batches]


def score(decoder, rows, batches, model=None, **changes):
    plan, weights = decoder.plan(model), decoder.card.weights.model_copy(update=changes)
    found = {
        rows[number].id: Utterance(rows[number].id, own[0].text if own else "")
        for batch in batches
        for number, own in decoder.decode(batch, plan, weights).items()
    }
    return measure(Comparison.of(rows, found))


def show(name, result):
    print(f"| {name} | {result.mer:.1%} | {result.cer.value:.1%} |", flush=True)


def main(train, dev, test, folder, *stages):
    train, dev, test = (read_manifest(path, with_audio=True) for path in (train, dev, test))
    for stage in stages:
        decoder = Decoder(stage)
        show(stage.name, score(decoder, test, heard(decoder, test)))

    decoder = Decoder(folder)
    print(decoder.card.weights)
    dev_frames, frames = list(heard(decoder, dev)), list(heard(decoder, test))
    show("Languages off", score(decoder, test, frames, language=0))
    oracles = with_oracle(decoder, dev, dev_frames), with_oracle(decoder, test, frames)
    for name, (tuning, testing) in (("on", (dev_frames, frames)), ("oracle", oracles)):
        best = min((0.1, 0.3, 0.6), key=lambda w: score(decoder, dev, tuning, language=w).mer)
        show(f"Languages {name}, at {best}", score(decoder, test, testing, language=best))

    text = as_text(train, decoder.lm.vocabulary.scheme, decoder.tagger)
    closed = text.closed(usable_words([text], 1), split_unknown=True)
    dual = train_dual(closed, Estimation(decoder.lm.order))
    for name, model in (("Dual", dual), ("Combined", Mixture([decoder.lm, dual]))):
        show(name, score(decoder, test, frames, model, language=0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
