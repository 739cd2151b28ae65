"""The training loop. Its schedule runs by the clock or by the data, whichever ends first."""

import math
import time
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import Accelerator
from rapidfuzz.distance import Levenshtein
from torch import Tensor
from torch.nn import functional

from plait.engines.ctc.acoustic import features
from plait.errors import PlaitError
from plait.switching.measures import UNKNOWN
from plait.training.corpus import Corpus, minutes
from plait.training.ctc import checkpoint
from plait.training.ctc.batches import Batch, Row, make_batch, plan, row_seconds
from plait.training.ctc.checkpoint import Position
from plait.training.ctc.networks import Start
from plait.training.ctc.report import Point
from plait.training.ctc.settings import Settings
from plait.training.settings import Watcher
from plait.training.workspace import Workspace

SAVE_INTERVAL = 60.0  # seconds
# Until CTC is past its early plateau, augmentation can keep it from starting to learn.
PLAIN_STEPS = 500
_ADDED_RATE, _HEAD_RATE = 1e-3, 3e-3
# Shares of the schedule.
_WARM_UP, _DECAY_FROM = 0.03, 0.3
_LANGUAGES_FROM = 0.15  # before this, the alignments that give the frames' languages are noise
_LAST_STAGE = 0.75  # after this, the main manifest alone
_LANGUAGE_WEIGHT = 0.15
_LETTERS_PER_SECOND = 15
_POINTS = 8
_CURVE_SECONDS = 90.0
_MAX_BAD_STEPS = 10


@dataclass(frozen=True)
class Schedule:
    epochs: float
    batch_seconds: float
    budget: float  # seconds, from the start of the first attempt to the end of training
    started: float  # this attempt, on the monotonic clock


class Trainer:
    def __init__(
        self,
        start: Start,
        corpus: Corpus,
        settings: Settings,
        workspace: Workspace,
        accelerator: Accelerator,
    ) -> None:
        self._start, self._corpus, self._settings = start, corpus, settings
        self._workspace, self._accelerator = workspace, accelerator
        self._network = network = start.network.to(accelerator.device)
        groups = [
            {"params": [weights for weights in part.parameters() if weights.requires_grad]}
            for part in (network.encoder.inner, network.encoder.added, network.head)
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.position = Position()
        if workspace.checkpoint.exists():
            self.position = checkpoint.load(workspace.checkpoint, network, self._optimiser)
        self._shared = accelerator.prepare(network)
        self._bad_steps = 0
        self._epoch_seconds = 60 * sum(
            w * minutes(own) for own, w in [(corpus.main, 1), *corpus.pools]
        )

    def run(self, schedule: Schedule, watcher: Watcher) -> None:
        at, accelerator = self.position, self._accelerator
        earlier, last, saved = at.seconds, time.monotonic(), time.monotonic()
        # However long the preparation took, training gets some of the time.
        least = schedule.budget * max(1e-3, 1 - at.done) / 3
        left = max(schedule.budget - earlier - (last - schedule.started), least)
        pace = (1 - at.done) / left
        while at.done < 1:
            random = np.random.default_rng([self._settings.seed, at.epoch])
            batches = plan(self._corpus, schedule.batch_seconds, random, pooled=at.is_pooled)
            while at.batch < len(batches) and at.done < 1:
                if at.is_pooled and self._corpus.pools and at.done >= _LAST_STAGE:
                    at.is_pooled = False
                    break
                shared = [
                    batches[(at.batch + n) % len(batches)] for n in range(accelerator.num_processes)
                ]
                self._step(shared[accelerator.process_index], schedule)
                heard, now = (
                    sum(row_seconds(row) for rows in shared for row in rows),
                    time.monotonic(),
                )
                # Every process must reach the same decisions, so they share the first one's clock.
                spent = accelerator.gather(torch.tensor([now - last], device=accelerator.device))[
                    0
                ].item()
                at.done += max(heard / (schedule.epochs * self._epoch_seconds), spent * pace)
                at.step, at.batch, at.heard = at.step + 1, at.batch + len(shared), at.heard + heard
                at.seconds, last = earlier + now - schedule.started, now
                if accelerator.is_main_process:
                    watcher.progress("Training", min(1, at.done))
                    self._note(schedule, watcher)
                    if (now - saved > SAVE_INTERVAL and not self._bad_steps) or at.done >= 1:
                        checkpoint.save(
                            self._workspace.checkpoint, self._network, self._optimiser, at
                        )
                        saved = now
            at.epoch, at.batch = at.epoch + 1, 0

    def _step(self, rows: list[Row], schedule: Schedule) -> None:
        at, accelerator, settings = self.position, self._accelerator, self._settings
        random = np.random.default_rng([settings.seed, at.step, accelerator.process_index, 1])
        torch.manual_seed(random.integers(2**31))
        augment = settings.augment if at.step >= PLAIN_STEPS else ()
        batch = make_batch(rows, self._corpus, self._start.card, augment, random)
        share = min(0.1 + at.done / _WARM_UP, 1, (1 - at.done) / (1 - _DECAY_FROM))
        rates = self._start.learning_rate, _ADDED_RATE, _HEAD_RATE
        for group, rate in zip(self._optimiser.param_groups, rates, strict=True):
            group["lr"] = share * rate

        self._shared.train()
        units, languages = self._shared(torch.from_numpy(batch.inputs).to(accelerator.device))
        loss = letters = self._letter_loss(units, batch)
        if at.done >= _LANGUAGES_FROM and units.isfinite().all():
            loss = loss + _LANGUAGE_WEIGHT * self._language_loss(units, languages, batch)
        self._optimiser.zero_grad()
        accelerator.backward(loss / (_LETTERS_PER_SECOND * schedule.batch_seconds))
        if torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0).isfinite():
            self._optimiser.step()
            self._bad_steps = 0
            at.loss += letters.item()
            at.letters += sum(len(target.text) for target in batch.targets)
        elif (count := self._bad_steps + 1) < _MAX_BAD_STEPS:
            self._bad_steps = count
        else:
            raise PlaitError(
                f"the loss was not finite {count} times in a row; lower --learning-rate"
            )

    def _letter_loss(self, units: Tensor, batch: Batch) -> Tensor:
        """Speeded up, a clip's text may no longer fit. It then counts for nothing."""
        wanted = [self._corpus.alphabet.encode(target.text) for target in batch.targets]
        return functional.ctc_loss(
            units.transpose(0, 1),
            torch.from_numpy(np.concatenate(wanted)).to(units.device),
            torch.full([len(wanted)], units.shape[1]),
            torch.tensor([len(own) for own in wanted]),
            reduction="sum",
            zero_infinity=True,
        )

    def _language_loss(self, units: Tensor, languages: Tensor, batch: Batch) -> Tensor:
        """The network's own alignment says which frames each word's language belongs to."""
        silence, rows = languages.shape[2] - 1, units.detach().cpu().numpy()
        pairs = zip(batch.targets, rows, strict=True)
        labels = np.stack(
            [own.frame_labels(row, self._corpus.alphabet, silence) for own, row in pairs]
        )
        wanted = torch.from_numpy(labels).to(units.device)
        return functional.nll_loss(
            languages.transpose(1, 2), wanted, ignore_index=UNKNOWN, reduction="sum"
        )

    def _note(self, schedule: Schedule, watcher: Watcher) -> None:
        """Add a point to the learning curve, if one is due."""
        at = self.position
        if int(min(1, at.done) * _POINTS) <= len(at.curve):
            return
        loss = at.loss / at.letters if at.letters else math.inf
        epochs = at.heard / self._epoch_seconds
        cer = self._dev_cer(min(_CURVE_SECONDS, schedule.budget / 20))
        point = Point(minutes=at.seconds / 60, epochs=epochs, loss=min(loss, 99), dev_cer=cer)
        at.curve, at.loss, at.letters = [*at.curve, point], 0.0, 0
        watcher.say(
            f"{point.minutes:5.1f} min, {epochs:4.1f} epochs: "
            f"loss {loss:.2f}, development CER {point.dev_cer:.1%}"
        )

    @torch.no_grad()
    def _dev_cer(self, seconds: float) -> float:
        self._network.eval()
        errors = letters = 0
        for clip in self._corpus.dev_sample(seconds):
            inputs = torch.from_numpy(features(clip.samples, self._start.card)[None])
            units = self._network(inputs.to(self._accelerator.device))[0][0]
            wanted, found = self._corpus.targets[clip].text, units.argmax(1).tolist()
            errors += Levenshtein.distance(wanted, self._corpus.alphabet.decode(found))
            letters += len(wanted)
        return errors / letters
