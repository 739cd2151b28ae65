"""CTC on a frozen Whisper encoder: a small convolutional network over its cached frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from plait.audio import Samples
from plait.engines.ctc.acoustic import FRAME_RATE, encoder_features
from plait.engines.ctc.alphabet import Alphabet
from plait.engines.ctc.folder import CtcCard, FrontEnd
from plait.engines.whisper.base_model import BaseReference
from plait.engines.whisper.model import WhisperModel
from plait.pipeline.loading import public_name
from plait.training.batching import Row
from plait.training.clips import Clip
from plait.training.ctc.networks import CtcModel, CtcNetwork
from plait.training.frames import Example, FrameCache, Frames
from plait.training.network_settings import Augment, NetworkSettings

_WIDTH, _BLOCKS, _KERNEL = 256, 5, 7
_LEARNING_RATE, _DROPOUT = 2e-3, 0.1
_CHANNEL_DROPOUT, _FRAME_DROPOUT = 0.2, 0.1
_SAMPLED_EXAMPLES = 50  # for the mean and variance of each channel
_LENGTH_STEP = 16  # frames; each new shape of a batch costs the matrix library a new kernel


@dataclass(frozen=True)
class UpperFrames:
    """The frames after some of the encoder's last layers, where the speaker matters least."""

    model: WhisperModel
    reference: BaseReference
    depths: tuple[int, ...]

    def __call__(self, samples: Samples) -> Frames:
        features = encoder_features(samples, self.model.encode, self.depths)
        return {"features": np.ascontiguousarray(features.T, np.float16)}

    def size(self, seconds: float) -> float:
        return 2 * len(self.depths) * self.model.size.width * (seconds * FRAME_RATE + 6)


class _Block(nn.Module):
    """A conformer's convolution and feed-forward modules. The frozen layers have attended."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.before = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * _WIDTH), nn.GLU())
        self.across = nn.Conv1d(_WIDTH, _WIDTH, _KERNEL, padding=_KERNEL // 2, groups=_WIDTH)
        self.after = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH), nn.Dropout(dropout)
        )
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, 2 * _WIDTH),
            nn.SiLU(),
            nn.Linear(2 * _WIDTH, _WIDTH),
            nn.Dropout(dropout),
        )

    def forward(self, hidden: Tensor) -> Tensor:
        mixed = self.across(self.before(hidden).transpose(1, 2)).transpose(1, 2)
        hidden = hidden + torch.as_tensor(self.after(mixed))
        return hidden + torch.as_tensor(self.feed_forward(hidden))


class _Head(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, sample: Tensor, dropout: float) -> None:
        super().__init__()
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("deviation", sample.std(0) + 1e-3)
        self.layers = nn.Sequential(
            nn.Linear(sample.shape[1], _WIDTH),
            *(_Block(dropout) for _ in range(_BLOCKS)),
            nn.LayerNorm(_WIDTH),
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.as_tensor(self.layers((features.transpose(1, 2) - self.mean) / self.deviation))


class CachedInputs:
    def __init__(self, cache: FrameCache, encoder: UpperFrames, augment: Sequence[Augment]) -> None:
        self._cache, self._encoder = cache, encoder
        self._is_masked = Augment.SPECAUGMENT in augment
        self._dev = {example.clips[0]: example for example in cache.dev}
        self.sample = np.concatenate([*map(self._read, cache.examples[:_SAMPLED_EXAMPLES])])
        self._mean = self.sample.mean(axis=0)

    def batches(
        self, seconds: float, random: np.random.Generator, *, pooled: bool
    ) -> list[list[Example]]:
        return self._cache.batches(seconds, random, pooled=pooled)

    def clips(self, row: Example) -> Row:
        return row.clips

    def collate(self, rows: list[Example], step: int, random: np.random.Generator) -> Samples:
        examples = [*map(self._read, rows)]
        length = -(-max(map(len, examples)) // _LENGTH_STEP) * _LENGTH_STEP
        inputs = np.zeros((len(rows), length, len(self._mean)), np.float32)
        for row, example in zip(inputs, examples, strict=True):
            row[: len(example)] = example - self._mean
            if self._is_masked:
                row *= (random.random(row.shape[1]) > _CHANNEL_DROPOUT) / np.float32(
                    1 - _CHANNEL_DROPOUT
                )
                row[random.random(length) < _FRAME_DROPOUT] = 0
        return np.asarray(inputs + self._mean).swapaxes(1, 2)

    def dev(self, clip: Clip) -> Samples:
        if example := self._dev.get(clip):
            return self._read(example).T
        # A run that is resumed with more time tunes on more clips.
        return self._encoder(clip.samples)["features"].T.astype(np.float32)

    def _read(self, example: Example) -> Samples:
        return torch.from_numpy(self._cache.read(example)["features"]).float().numpy()


def initialise(
    encoder: UpperFrames, inputs: CachedInputs, alphabet: Alphabet, settings: NetworkSettings
) -> CtcModel:
    torch.manual_seed(settings.seed)
    card = CtcCard(
        version=2,
        base=public_name(encoder.reference.name),
        base_model=encoder.reference,
        depths=encoder.depths,
        front_end=FrontEnd.ENCODER,
        characters=alphabet.characters,
        languages=settings.languages,
    )
    dropout = _DROPOUT if settings.dropout is None else settings.dropout
    network = CtcNetwork(_Head(torch.from_numpy(inputs.sample), dropout), _WIDTH, 1, card)
    return CtcModel(network, card, [(network, settings.learning_rate or _LEARNING_RATE)])
