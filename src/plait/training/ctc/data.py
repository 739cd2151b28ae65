"""CTC's training data: character targets, length-bucketed batches and augmentation."""

from collections.abc import Sequence

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.augment import Augmentation
from plait.engines.ctc.acoustic import FRAME, features
from plait.engines.ctc.alignment import frames_needed
from plait.engines.ctc.alphabet import Alphabet, spaced, transcription
from plait.engines.ctc.folder import CtcCard
from plait.engines.ctc.targets import Target, targets
from plait.switching.measures import UNKNOWN
from plait.text.tokens import Tokenizer
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus
from plait.training.network_settings import Augment

Row = list[Clip]  # concatenated, as the sentences of a recording are

_JOIN_CHANCE = 0.2
_MAX_JOINED = 15.0  # seconds
_CHANCES = {Augment.SPEED: 0.5, Augment.PITCH: 0.15, Augment.NOISE: 0.15}
_SECONDS_PER_TIME_MASK, _MAX_TIME_MASK = 1.5, 0.12
_BAND_MASKS, _MAX_BAND_MASK = 2, 0.15


def has_frame_per_character(text: str, tokenizer: Tokenizer, samples: int) -> bool:
    """Whether CTC can align the text with audio of that length."""
    written = transcription(text, tokenizer)
    return frames_needed(Alphabet.of([written]).encode(written)) <= samples // FRAME


def row_seconds(row: Row) -> float:
    return sum(clip.seconds for clip in row)


class CtcData:
    def __init__(self, corpus: TrainingCorpus) -> None:
        self.corpus, clips = corpus, [*corpus.training, *corpus.dev]
        utterances = [clip.utterance for clip in clips]
        labelled = targets(utterances, corpus.languages, corpus.word_tagger, corpus.tokenizer)
        self.targets = dict(zip(clips, labelled, strict=True))
        self.alphabet = Alphabet.of(self.targets[clip].text for clip in corpus.training)

    def plan_epoch(
        self, seconds: float, random: np.random.Generator, *, pooled: bool
    ) -> list[list[Row]]:
        """Bucket rows of like length into batches of up to `seconds`, with their padding."""
        clips = list(self.corpus.main)
        for pool, weight in self.corpus.pools if pooled else ():
            clips += [clip for clip in pool for _ in range(int(weight + random.random()))]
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
        longest, *others = batches
        return [longest, *(others[index] for index in random.permutation(len(others)))]

    def collate(
        self,
        rows: list[Row],
        card: CtcCard,
        augment: Sequence[Augment],
        random: np.random.Generator,
    ) -> tuple[Samples, list[Target]]:
        """Return the augmented features, as [rows, ...] padded with silence, and the targets."""

        def is_drawn(kind: Augment) -> bool:
            return kind in augment and random.random() < _CHANCES[kind]

        # One speed for all rows leaves less padding.
        speed = random.uniform(0.9, 1.1) if is_drawn(Augment.SPEED) else 1.0
        waveforms = []
        for row in rows:
            change = Augmentation(
                snr=(10, 35) if is_drawn(Augment.NOISE) else None,
                pitch=(-2, 2) if is_drawn(Augment.PITCH) else None,
                speed=(speed, speed),
            )
            waveforms.append(change(np.concatenate([clip.samples for clip in row]), random))
        length = max(map(len, waveforms))
        inputs = np.stack([features(waveform, card, length) for waveform in waveforms])
        if Augment.SPECAUGMENT in augment:
            for row_inputs, waveform in zip(inputs, waveforms, strict=True):
                _spec_augment(row_inputs, len(waveform) / SAMPLE_RATE, random)
        return inputs, [_joined([self.targets[clip] for clip in row]) for row in rows]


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
