"""CTC with frame-level language identification, as a task for the trainer."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from plait.audio import Samples
from plait.engines.ctc.targets import Target
from plait.switching.measures import UNKNOWN
from plait.training.batching import row_seconds
from plait.training.checkpoint import TrainerState
from plait.training.ctc.data import CtcData, CtcInputs
from plait.training.ctc.networks import CtcModel
from plait.training.curves import character_error_rate
from plait.training.trainer import BatchLoss

_Row = TypeVar("_Row")

_LANGUAGES_FROM = 0.15  # before this share of the schedule, the forced alignments are noise
_LANGUAGE_WEIGHT = 0.15
_CHARACTERS_PER_SECOND = 15


class CtcTask(Generic[_Row]):
    def __init__(
        self, model: CtcModel, data: CtcData, inputs: CtcInputs[_Row], batch_seconds: float
    ) -> None:
        self.network, self._model, self._data = model.network, model, data
        self._inputs, self._batch_seconds = inputs, batch_seconds

    def learning_rates(self) -> Sequence[tuple[nn.Module, float]]:
        return self._model.learning_rates

    def batches(self, random: np.random.Generator, *, pooled: bool) -> list[list[_Row]]:
        return self._inputs.batches(self._batch_seconds, random, pooled=pooled)

    def seconds(self, batch: list[_Row]) -> float:
        return sum(row_seconds(self._inputs.clips(row)) for row in batch)

    def loss(
        self,
        network: nn.Module,
        batch: list[_Row],
        state: TrainerState,
        random: np.random.Generator,
    ) -> BatchLoss:
        targets = [self._data.target(self._inputs.clips(row)) for row in batch]
        units, languages = network(self._on_device(self._inputs.collate(batch, state.step, random)))
        loss = ctc = self._ctc_loss(units, targets)
        if state.done >= _LANGUAGES_FROM and units.isfinite().all():
            loss = loss + _LANGUAGE_WEIGHT * self._language_loss(units, languages, targets)
        characters = sum(len(target.text) for target in targets)
        return BatchLoss(loss / (_CHARACTERS_PER_SECOND * self._batch_seconds), ctc, characters)

    def dev_cer(self, seconds: float) -> float:
        corpus, alphabet = self._data.corpus, self._data.alphabet
        clips = corpus.dev_clips(seconds)
        scores = (self.network(self._on_device(self._inputs.dev(clip)[None]))[0] for clip in clips)
        hypotheses = [alphabet.decode(units[0].argmax(1).tolist()) for units in scores]
        return character_error_rate([c.utterance.text for c in clips], hypotheses, corpus.tokenizer)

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
