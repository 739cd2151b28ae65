"""The hybrid systems and the mixed text that three of the papers share."""

from dataclasses import replace
from functools import partial

import numpy as np

import plait
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.manifest import read_manifest
from plait.engines.folder import LANGUAGE_MODEL
from plait.engines.hybrid.acoustic import LANGUAGE_RATE
from plait.engines.hybrid.decoder import HybridDecoder
from plait.lexicon.words import label_of, text_of, words_of
from plait.text.tagger import SpellingTagger
from plait.types.utterance import Utterance

WEIGHTS = (0.1, 0.3, 0.6)
_BATCH = 20
_PARTS = ("train", "dev", "test")


class Hybrid:
    """A model on a share of the training speech. `stage` is it without its language stream."""

    def __init__(self, lab, phones="separate", share=1.0):
        settings, self.lab, self.name = lab.settings["hybrid"], lab, f"{phones}-{share}"
        train, self.dev, self.test = (lab.data / settings[part] for part in _PARTS)
        self.train = lab.sample(f"speech-{share}", train, settings["share"] * share)
        self.model = lab.train(
            self.name,
            self.train,
            settings,
            dev=self.dev,
            languages=settings["languages"],
            engine="hybrid",
            phones=phones,
            last_stage=settings["stage"],
            keep_stages=True,
        )
        self.stage = lab.work / f"{self.name}.training" / settings["stage"]
        self.lm = self.stage / LANGUAGE_MODEL

    def run(self, lm=None):
        return self.lab.evaluate(lm.stem if lm else self.name, self.test, self.stage, lm=lm)

    def other_lm(self, kind):
        """A language model of another kind, over the same tokens."""
        options = {"dev": self.dev} if kind == "neural" else {"order": plait.load_lm(self.lm).order}
        name = f"{self.name}-{kind}.lm"
        return self.lab.make(
            name, plait.lm.train, self.train, vocabulary=self.lm, kind=kind, **options
        )

    def mixed_lm(self, name, *models):
        return self.lab.make(f"{self.name}-{name}.lm", plait.lm.mix, models, dev=self.dev)


class Texts:
    """Mixed text, for the figures that are perplexities."""

    def __init__(self, lab, section="text"):
        settings, self.lab, self.name = lab.settings[section], lab, section
        self.train, self.dev, self.test = (lab.data / settings[part] for part in _PARTS)
        self.languages = settings["languages"]

    def model(self, name, text=None, **options):
        """Its languages are the section's, unless it takes those of a `vocabulary`."""
        if "vocabulary" not in options:
            options["languages"] = self.languages
        name = f"{self.name}-{name}.lm"
        return self.lab.make(name, plait.lm.train, text or self.train, **options)

    def mix(self, name, *models):
        return self.lab.make(f"{self.name}-{name}.lm", plait.lm.mix, models, dev=self.dev)


def language_ladder(lab, name, model, dev, test):
    """Runs without the language stream, with it, and with the oracle's in its place.

    No public function does this, as the oracle is a forced alignment of the reference. Clips are
    decoded whole, and the stream's weight is chosen on `dev`.
    """
    paths = [lab.work / f"{name}-{step}.tsv" for step in ("off", "on", "oracle")]
    if not all(path.exists() for path in paths):
        decoder = HybridDecoder(model)
        tuning, testing = _Clips(decoder, dev), _Clips(decoder, test)
        lab.manifest(paths[0].stem, testing.hypotheses(0))
        for path, oracle in zip(paths[1:], (False, True), strict=True):
            weight = min(WEIGHTS, key=partial(tuning.errors, oracle=oracle))
            lab.manifest(path.stem, testing.hypotheses(weight, oracle))
    return [lab.scored(test, path) for path in paths]


class _Clips:
    def __init__(self, decoder, manifest):
        self._decoder, self._rows = decoder, read_manifest(manifest, with_audio=True)
        codes = decoder.card.languages
        tagger = decoder.tagger or SpellingTagger(codes)
        self._references = list(words_of(self._rows, codes, tagger, decoder.card.tokenizer))
        loader, numbers = AudioLoader(), range(len(self._rows))
        self._batches = [
            decoder.frames({n: loader.samples(self._rows[n]) for n in batch}, decoder.plan())
            for batch in (numbers[first:][:_BATCH] for first in numbers[::_BATCH])
        ]
        self._oracle_batches = [
            {n: self._with_oracle(n, frames) for n, frames in batch.items()}
            for batch in self._batches
        ]

    def hypotheses(self, weight, oracle=False):
        decoder = self._decoder
        weights = decoder.card.weights.model_copy(update={"language": weight})
        for batch in self._oracle_batches if oracle else self._batches:
            for number, n_best in decoder.decode(batch, decoder.plan(), weights).items():
                yield Utterance(self._rows[number].id, n_best[0].text if n_best else "")

    def errors(self, weight, oracle):
        texts = [hypothesis.text for hypothesis in self.hypotheses(weight, oracle)]
        return plait.score([row.text for row in self._rows], texts).mer

    def _with_oracle(self, number, frames):
        decoder, codes = self._decoder, self._decoder.card.languages
        entries = [
            decoder.entries(text_of(word), label_of(word)) for word in self._references[number]
        ]
        truth = decoder.table.frame_labels(decoder.align(frames, entries), codes)
        truth = truth[:: round(decoder.acoustic.frame_rate / LANGUAGE_RATE)]
        is_other = truth[:, None] != np.arange(len(codes) + 1)
        return replace(frames, languages=np.float32(-5) * is_other) if len(truth) else frames
