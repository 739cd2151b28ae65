"""CTC with frame-level language identification, as a task for the trainer."""

from collections.abc import Sequence

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn
from torch.nn import functional

from plait.audio import Samples
from plait.engines.ctc.acoustic import features
from plait.engines.ctc.targets import Target
from plait.switching.measures import UNKNOWN
from plait.training.checkpoint import TrainerState
from plait.training.ctc.data import CtcData, Row, row_seconds
from plait.training.ctc.networks import CtcModel
from plait.training.network_settings import Augment
from plait.training.trainer import BatchLoss

# Until CTC is past its early plateau, augmentation can keep it from starting to learn.
PLAIN_STEPS = 500
_ADDED_RATE, _HEAD_RATE = 1e-3, 3e-3
_LANGUAGES_FROM = 0.15  # before this share of the schedule, the forced alignments are noise
_LANGUAGE_WEIGHT = 0.15
_CHARACTERS_PER_SECOND = 15


class CtcTask:
    def __init__(
        self, model: CtcModel, data: CtcData, batch_seconds: float, augment: Sequence[Augment]
    ) -> None:
        self.network, self._model, self._data = model.network, model, data
        self._batch_seconds, self._augment = batch_seconds, augment

    def learning_rates(self) -> list[tuple[nn.Module, float]]:
        encoder, head, rate = self.network.encoder, self.network.head, self._model.learning_rate
        return [(encoder.inner, rate), (encoder.added, _ADDED_RATE), (head, _HEAD_RATE)]

    def batches(self, random: np.random.Generator, *, pooled: bool) -> list[list[Row]]:
        return self._data.plan_epoch(self._batch_seconds, random, pooled=pooled)

    def seconds(self, batch: list[Row]) -> float:
        return sum(map(row_seconds, batch))

    def loss(
        self, network: nn.Module, batch: list[Row], state: TrainerState, random: np.random.Generator
    ) -> BatchLoss:
        augment = self._augment if state.step >= PLAIN_STEPS else ()
        inputs, targets = self._data.collate(batch, self._model.card, augment, random)
        units, languages = network(self._on_device(inputs))
        loss = ctc = self._ctc_loss(units, targets)
        if state.done >= _LANGUAGES_FROM and units.isfinite().all():
            loss = loss + _LANGUAGE_WEIGHT * self._language_loss(units, languages, targets)
        characters = sum(len(target.text) for target in targets)
        return BatchLoss(loss / (_CHARACTERS_PER_SECOND * self._batch_seconds), ctc, characters)

    def dev_cer(self, seconds: float) -> float:
        errors = characters = 0
        for clip in self._data.corpus.dev_clips(seconds):
            units, _ = self.network(self._on_device(features(clip.samples, self._model.card)[None]))
            reference = self._data.targets[clip].text
            hypothesis = self._data.alphabet.decode(units[0].argmax(1).tolist())
            errors += Levenshtein.distance(reference, hypothesis)
            characters += len(reference)
        return errors / characters

    def _ctc_loss(self, units: Tensor, targets: Sequence[Target]) -> Tensor:
        """Return the CTC loss. A clip whose text no longer fits, once speeded up, adds nothing."""
        encoded = [self._data.alphabet.encode(target.text) for target in targets]
        return functional.ctc_loss(
            units.transpose(0, 1),
            torch.from_numpy(np.concatenate(encoded)).to(units.device),
            torch.full([len(encoded)], units.shape[1]),
            torch.tensor(list(map(len, encoded))),
            reduction="sum",
            zero_infinity=True,
        )

    def _language_loss(self, units: Tensor, languages: Tensor, targets: Sequence[Target]) -> Tensor:
        """Return the cross-entropy of the frames' languages, by the network's forced alignment."""
        silence, rows = languages.shape[2] - 1, units.detach().cpu().numpy()
        pairs = zip(targets, rows, strict=True)
        labels = [target.frame_labels(row, self._data.alphabet, silence) for target, row in pairs]
        return functional.nll_loss(
            languages.transpose(1, 2),
            torch.from_numpy(np.stack(labels)).to(units.device),
            ignore_index=UNKNOWN,
            reduction="sum",
        )

    def _on_device(self, inputs: Samples) -> Tensor:
        return torch.from_numpy(inputs).to(self.network.head.weight.device)
