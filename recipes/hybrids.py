"""The hybrid systems and the mixed text that three of the papers share."""

from dataclasses import replace

import numpy as np

import plait
from plait.corpus.manifest import Utterance, read_manifest
from plait.corpus.sounds import Sounds
from plait.engines.hybrid.acoustic import LANGUAGE_RATE
from plait.engines.hybrid.decoder import Decoder
from plait.engines.hybrid.folder import LANGUAGE_MODEL
from plait.lexicon.words import label_of, text_of, words_of
from plait.text.tagger import SpellingTagger

WEIGHTS = (0.1, 0.3, 0.6)
_BATCH = 20


class Hybrid:
    """A model on a share of the training speech. `stage` is it without its language stream."""

    def __init__(self, lab, phones="separate", share=1.0):
        own, self.lab, self.name = lab.settings["hybrid"], lab, f"{phones}-{share}"
        self.dev, self.test = lab.data / own["dev"], lab.data / own["test"]
        self.train = lab.sample(f"speech-{share}", lab.data / own["train"], own["share"] * share)
        self.model = lab.make(
            self.name,
            *("train", self.train, "--dev", self.dev, "--languages", own["languages"]),
            *("--engine", "hybrid", "--phones", phones, "--last-stage", own["stage"]),
            *("--keep-stages", *own["options"], *lab.threads),
        )
        self.stage = lab.work / f"{self.name}.training" / own["stage"]
        self.lm = self.stage / LANGUAGE_MODEL

    def run(self, lm=None):
        name, options = (lm.stem, ["--lm", lm]) if lm else (self.name, [])
        return self.lab.evaluate(name, self.test, self.stage, *options)

    def other_lm(self, kind):
        """One of another kind, over the same tokens."""
        is_counted = kind != "neural"
        options = ["--order", plait.load_lm(self.lm).order] if is_counted else ["--dev", self.dev]
        given = ["lm", "train", self.train, "--vocabulary", self.lm, "--kind", kind, *options]
        return self.lab.make(f"{self.name}-{kind}.lm", *given)

    def mixed_lm(self, name, *models):
        return self.lab.make(f"{self.name}-{name}.lm", "lm", "mix", *models, "--dev", self.dev)


class Texts:
    """Mixed text, for the figures that are perplexities."""

    def __init__(self, lab, section="text"):
        own, self.lab, self.name = lab.settings[section], lab, section
        self.train, self.dev, self.test = (lab.data / own[n] for n in ("train", "dev", "test"))
        self.languages = ["--languages", own["languages"]]

    def model(self, name, *options, text=None):
        given = ["lm", "train", text or self.train, *options]
        return self.lab.make(f"{self.name}-{name}.lm", *given)

    def mix(self, name, *models):
        return self.lab.make(f"{self.name}-{name}.lm", "lm", "mix", *models, "--dev", self.dev)


def language_ladder(lab, name, model, dev, test):
    """Runs without the language stream, with it, and with the oracle's in its place.

    No command does this, as the oracle is a forced alignment of the reference. Clips are decoded
    whole, and the stream's weight is chosen on `dev`.
    """
    paths = [lab.work / f"{name}-{step}.tsv" for step in ("off", "on", "oracle")]
    if not all(path.exists() for path in paths):
        decoder = Decoder(model)
        tuning, testing = _Clips(decoder, dev), _Clips(decoder, test)
        lab.manifest(paths[0].stem, testing.hypotheses(0))
        for path, oracle in zip(paths[1:], (False, True), strict=True):
            weight = min(WEIGHTS, key=lambda own, oracle=oracle: tuning.errors(own, oracle))
            lab.manifest(path.stem, testing.hypotheses(weight, oracle))
    return [lab.scored(test, path) for path in paths]


class _Clips:
    def __init__(self, decoder, manifest):
        self._decoder, self._rows = decoder, read_manifest(manifest, with_audio=True)
        codes = decoder.card.languages
        self._said = list(words_of(self._rows, codes, decoder.tagger or SpellingTagger(codes)))
        sounds, numbers = Sounds(), range(len(self._rows))
        self._batches = [
            decoder.frames({n: sounds.samples(self._rows[n]) for n in batch}, decoder.plan())
            for batch in (numbers[first:][:_BATCH] for first in numbers[::_BATCH])
        ]
        self._told = [{n: self._tell(n, own) for n, own in b.items()} for b in self._batches]

    def hypotheses(self, weight, oracle=False):
        decoder = self._decoder
        weights = decoder.card.weights.model_copy(update={"language": weight})
        for batch in self._told if oracle else self._batches:
            for number, found in decoder.decode(batch, decoder.plan(), weights).items():
                yield Utterance(self._rows[number].id, found[0].text if found else "")

    def errors(self, weight, oracle):
        found = [own.text for own in self.hypotheses(weight, oracle)]
        return plait.score([row.text for row in self._rows], found).mer

    def _tell(self, number, frames):
        decoder, codes = self._decoder, self._decoder.card.languages
        entries = [decoder.entries(text_of(word), label_of(word)) for word in self._said[number]]
        truth = decoder.table.frame_labels(decoder.align(frames, entries), codes)
        truth = truth[:: round(decoder.acoustic.frame_rate / LANGUAGE_RATE)]
        is_other = truth[:, None] != np.arange(len(codes) + 1)
        return replace(frames, languages=np.float32(-5) * is_other) if len(truth) else frames
