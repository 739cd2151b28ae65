"""CTC's training data: character targets, length-bucketed batches and augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.engines.ctc.acoustic import FRAME, features
from plait.engines.ctc.alignment import frames_needed
from plait.engines.ctc.alphabet import Alphabet, spaced, transcription
from plait.engines.ctc.folder import CtcCard
from plait.engines.ctc.targets import Target, targets
from plait.switching.measures import UNKNOWN
from plait.text.tokens import Tokenizer
from plait.training.batching import (
    Row,
    augmentations,
    bucketed,
    concatenated,
    row_seconds,
    weighted,
)
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus
from plait.training.network_settings import Augment

_Row = TypeVar("_Row")

_JOIN_CHANCE = 0.2
_MAX_JOINED = 15.0  # seconds
# Until CTC is past its early plateau, augmentation can keep it from starting to learn.
PLAIN_STEPS = 500
_SECONDS_PER_TIME_MASK, _MAX_TIME_MASK = 1.5, 0.12
_BAND_MASKS, _MAX_BAND_MASK = 2, 0.15


def has_frame_per_character(text: str, tokenizer: Tokenizer, samples: int) -> bool:
    """Whether CTC can align the text with audio of that length."""
    written = transcription(text, tokenizer)
    return frames_needed(Alphabet.of([written]).encode(written)) <= samples // FRAME


def row_fits(row: Row) -> bool:
    return row_seconds(row) <= _MAX_JOINED


class CtcData:
    def __init__(self, corpus: TrainingCorpus, known: str = "") -> None:
        """`known` has the characters of the model that is trained further, which are kept."""
        self.corpus, clips = corpus, [*corpus.training, *corpus.dev]
        utterances = [clip.utterance for clip in clips]
        labelled = targets(utterances, corpus.languages, corpus.word_tagger, corpus.tokenizer)
        self.targets = dict(zip(clips, labelled, strict=True))
        self.alphabet = Alphabet.of([known, *(self.targets[clip].text for clip in corpus.training)])

    def target(self, row: Row) -> Target:
        return _joined([self.targets[clip] for clip in row])


class CtcInputs(Protocol[_Row]):
    """Where a network's inputs come from. They are [..., time] for each row."""

    def batches(
        self, seconds: float, random: np.random.Generator, *, pooled: bool
    ) -> list[list[_Row]]:
        """Plan one epoch in batches of up to `seconds`."""

    def clips(self, row: _Row) -> Row: ...

    def collate(self, rows: list[_Row], step: int, random: np.random.Generator) -> Samples:
        """Return the augmented inputs, padded to one length."""

    def dev(self, clip: Clip) -> Samples: ...


@dataclass(frozen=True)
class AudioInputs:
    """Spectrograms or waveforms, computed afresh for each batch."""

    corpus: TrainingCorpus
    card: CtcCard
    augment: Sequence[Augment]

    def batches(
        self, seconds: float, random: np.random.Generator, *, pooled: bool
    ) -> list[list[Row]]:
        clips = list(self.corpus.main)
        for pool, weight in self.corpus.pools if pooled else ():
            clips += weighted(pool, weight, random)
        rows = concatenated(clips, _JOIN_CHANCE, row_fits, random)
        return bucketed(rows, row_seconds, seconds, random)

    def clips(self, row: Row) -> Row:
        return row

    def collate(self, rows: list[Row], step: int, random: np.random.Generator) -> Samples:
        augment = self.augment if step >= PLAIN_STEPS else ()
        waveforms = [
            change(np.concatenate([clip.samples for clip in row]), random)
            for row, change in zip(rows, augmentations(len(rows), augment, random), strict=True)
        ]
        length = max(map(len, waveforms))
        inputs = np.stack([features(waveform, self.card, length) for waveform in waveforms])
        if Augment.SPECAUGMENT in augment:
            for row_inputs, waveform in zip(inputs, waveforms, strict=True):
                _spec_augment(row_inputs, len(waveform) / SAMPLE_RATE, random)
        return inputs

    def dev(self, clip: Clip) -> Samples:
        return features(clip.samples, self.card)


def _spec_augment(inputs: Samples, seconds: float, random: np.random.Generator) -> None:
    """Apply SpecAugment in place. A waveform gets only the time masks."""
    fill, length = inputs.mean(), inputs.shape[-1]
    for _ in range(random.poisson(seconds / _SECONDS_PER_TIME_MASK)):
        start, width = random.integers(length), random.uniform(0, _MAX_TIME_MASK) / seconds
        inputs[..., start : start + round(width * length)] = fill
    for _ in range(_BAND_MASKS if inputs.ndim == 2 else 0):
        start, width = random.integers(len(inputs)), random.uniform(0, _MAX_BAND_MASK)
        inputs[start : start + round(width * len(inputs))] = fill


def _joined(parts: Sequence[Target]) -> Target:
    text, labels = parts[0].text, parts[0].labels
    for part in parts[1:]:
        written = spaced(part.text)
        gap = np.full(len(written) - len(part.text), UNKNOWN)
        text, labels = text + written, np.concatenate([labels, gap, part.labels])
    return Target(text, labels)
