"""Deal clips into batches, and make each a little different every time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.augment import Augmentation
from plait.engines.ctc.acoustic import features
from plait.engines.ctc.alphabet import spaced
from plait.engines.ctc.folder import Card
from plait.engines.ctc.targets import Target
from plait.switching.measures import UNKNOWN
from plait.training.clips import Clip
from plait.training.corpus import Corpus
from plait.training.ctc.settings import Augment

Row = list[Clip]  # heard one after another, as the sentences of a recording are

_JOIN_CHANCE = 0.2
_MAX_JOINED = 15.0  # seconds
_CHANCES = {Augment.SPEED: 0.5, Augment.PITCH: 0.15, Augment.NOISE: 0.15}
_SECONDS_PER_TIME_MASK, _MAX_TIME_MASK = 1.5, 0.12
_BAND_MASKS, _MAX_BAND_MASK = 2, 0.15


@dataclass(frozen=True)
class Batch:
    inputs: Samples  # [rows, ...], padded with silence
    targets: list[Target]


def plan(
    corpus: Corpus, seconds: float, random: np.random.Generator, *, pooled: bool
) -> list[list[Row]]:
    """One pass. A batch holds rows of like length, up to `seconds` with their padding."""
    clips = list(corpus.main)
    for own, weight in corpus.pools if pooled else ():
        clips += [clip for clip in own for _ in range(int(weight + random.random()))]
    rows: list[Row] = []
    for index in random.permutation(len(clips)):
        fits = rows and row_seconds([*rows[-1], clips[index]]) <= _MAX_JOINED
        if fits and random.random() < _JOIN_CHANCE:
            rows[-1].append(clips[index])
        else:
            rows.append([clips[index]])
    batches: list[list[Row]] = []
    for row in sorted(rows, key=lambda row: -row_seconds(row) * random.uniform(0.97, 1.03)):
        if batches and (len(batches[-1]) + 1) * row_seconds(batches[-1][0]) <= seconds:
            batches[-1].append(row)
        else:
            batches.append([row])
    # The longest goes first, so that too little memory shows at once.
    return [batches[0], *(batches[1 + index] for index in random.permutation(len(batches) - 1))]


def row_seconds(row: Row) -> float:
    return sum(clip.seconds for clip in row)


def make_batch(
    rows: Sequence[Row],
    corpus: Corpus,
    card: Card,
    augment: Sequence[Augment],
    random: np.random.Generator,
) -> Batch:
    def is_drawn(kind: Augment) -> bool:
        return kind in augment and random.random() < _CHANCES[kind]

    speed = (
        random.uniform(0.9, 1.1) if is_drawn(Augment.SPEED) else 1.0
    )  # one for all: less padding
    sounds = []
    for row in rows:
        change = Augmentation(
            snr=(10, 35) if is_drawn(Augment.NOISE) else None,
            pitch=(-2, 2) if is_drawn(Augment.PITCH) else None,
            speed=(speed, speed),
        )
        sounds.append(change(np.concatenate([clip.samples for clip in row]), random))
    inputs = np.stack([features(sound, card, max(map(len, sounds))) for sound in sounds])
    if Augment.SPECAUGMENT in augment:
        for own, sound in zip(inputs, sounds, strict=True):
            _mask(own, len(sound) / SAMPLE_RATE, random)
    return Batch(inputs, [_joined([corpus.targets[clip] for clip in row]) for row in rows])


def _mask(inputs: Samples, seconds: float, random: np.random.Generator) -> None:
    """SpecAugment, in place. A waveform has only stretches of time to hide."""
    fill, length = inputs.mean(), inputs.shape[-1]
    for _ in range(random.poisson(seconds / _SECONDS_PER_TIME_MASK)):
        start, width = random.integers(length), random.uniform(0, _MAX_TIME_MASK) / seconds
        inputs[..., start : start + round(width * length)] = fill
    for _ in range(_BAND_MASKS if inputs.ndim == 2 else 0):
        start, width = random.integers(len(inputs)), random.uniform(0, _MAX_BAND_MASK)
        inputs[start : start + round(width * len(inputs))] = fill


def _joined(targets: Sequence[Target]) -> Target:
    text, labels = targets[0].text, targets[0].labels
    for own in targets[1:]:
        written = spaced(own.text)
        gap = np.full(len(written) - len(own.text), UNKNOWN)
        text, labels = text + written, np.concatenate([labels, gap, own.labels])
    return Target(text, labels)
