"""The training loop of every PyTorch recognizer: schedule, checkpoints, guards and Accelerate."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from plait.errors import PlaitError
from plait.training import checkpoint
from plait.training.checkpoint import TrainerState
from plait.training.corpus import POOLED_UNTIL, TrainingCorpus
from plait.training.curves import CurvePoint
from plait.types.progress import OnProgress

logger = logging.getLogger(__name__)

SAVE_INTERVAL = 60.0  # seconds
_WARM_UP, _DECAY_FROM = 0.03, 0.3  # shares of the schedule
_CURVE_POINTS = 8
CURVE_SECONDS = 90.0  # of development speech for each point, at most
_MAX_BAD_STEPS = 10

_Batch = TypeVar("_Batch")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16, which is then several times as fast."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


@dataclass(frozen=True)
class BatchLoss:
    objective: Tensor  # what is minimised
    summed: Tensor  # what the learning curve shows, summed over the batch's target tokens
    tokens: int


class TrainingTask(Protocol[_Batch]):
    """What a kind of model gives the trainer: its network, its data and its loss.

    A batch only names its clips. `loss` reads their audio, or cached frames, when its turn comes.
    All chance must come from `random` or PyTorch's generator, so that a run resumes exactly.
    """

    @property
    def network(self) -> nn.Module:
        """The network. Only the parameters that require gradients are trained and saved."""

    def learning_rates(self) -> Sequence[tuple[nn.Module, float]]:
        """Return the parts of the network, each with its peak learning rate."""

    def batches(self, random: np.random.Generator, *, pooled: bool) -> Sequence[_Batch]:
        """Plan one epoch, with or without the pooled speech."""

    def seconds(self, batch: _Batch) -> float:
        """Return the length of a batch's speech."""

    def loss(
        self, network: nn.Module, batch: _Batch, state: TrainerState, random: np.random.Generator
    ) -> BatchLoss:
        """Run a batch through `network`, which is the task's as Accelerate wrapped it."""

    def dev_cer(self, seconds: float) -> float:
        """Return the character error rate on that much of the development set."""


@dataclass(frozen=True)
class TrainerSchedule:
    """Training ends with the epochs or the budget, whichever comes first."""

    epochs: float
    budget: float  # seconds, from the start of the first attempt to the end of training
    started: float  # this attempt, on the monotonic clock
    seed: int


class Trainer(Generic[_Batch]):
    """Train with AdamW, warm-up and linear decay, from the checkpoint if there is one."""

    def __init__(
        self,
        task: TrainingTask[_Batch],
        corpus: TrainingCorpus,
        schedule: TrainerSchedule,
        checkpoint_path: Path,
        accelerator: Accelerator,
    ) -> None:
        self._task, self._schedule, self._accelerator = task, schedule, accelerator
        self._has_pools, self._epoch_seconds = bool(corpus.pools), corpus.epoch_seconds
        self._checkpoint_path, network = checkpoint_path, task.network.to(accelerator.device)
        groups = [
            {"params": [p for p in part.parameters() if p.requires_grad], "peak_lr": rate}
            for part, rate in task.learning_rates()
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.state = TrainerState()
        if checkpoint_path.exists():
            self.state = checkpoint.load(checkpoint_path, network, self._optimiser)
        self._wrapped = accelerator.prepare(network)
        self._bad_steps = 0

    def run(self, on_progress: OnProgress) -> None:
        state, schedule, accelerator = self.state, self._schedule, self._accelerator
        earlier, last = state.seconds, time.monotonic()
        self._saved = last
        # However long the preparation took, training gets some of the time.
        least = schedule.budget * max(1e-3, 1 - state.done) / 5
        pace = (1 - state.done) / max(schedule.budget - earlier - (last - schedule.started), least)
        for batches in self._steps():
            self._step(batches[accelerator.process_index])
            speech, now = sum(map(self._task.seconds, batches)), time.monotonic()
            # Every process must reach the same decisions, so they share the first one's clock.
            spent = accelerator.gather(torch.tensor([now - last], device=accelerator.device))[0]
            state.done += max(speech / (schedule.epochs * self._epoch_seconds), spent.item() * pace)
            state.step, state.batch = state.step + 1, state.batch + len(batches)
            state.speech_seconds += speech
            state.seconds, last = earlier + now - schedule.started, now
            if accelerator.is_main_process:
                on_progress("Training", min(1, state.done))
                self._extend_curve()
                self._save_if_due(now)
        # A process that exits while Gloo's thread still holds the last step's tensors aborts.
        accelerator.wait_for_everyone()
        accelerator.end_training()

    def _steps(self) -> Iterator[list[_Batch]]:
        """Yield a batch for each process, from where the state stands, until it is done."""
        state, processes = self.state, self._accelerator.num_processes
        while state.done < 1:
            random = np.random.default_rng([self._schedule.seed, state.epoch])
            batches = self._task.batches(random, pooled=state.is_pooled)
            while state.batch < len(batches) and state.done < 1:
                if state.is_pooled and self._has_pools and state.done >= POOLED_UNTIL:
                    state.is_pooled = False
                    break
                yield [batches[(state.batch + n) % len(batches)] for n in range(processes)]
            state.epoch, state.batch = state.epoch + 1, 0

    def _step(self, batch: _Batch) -> None:
        """Make one update, or skip it if its gradient is not finite."""
        state, accelerator, seed = self.state, self._accelerator, self._schedule.seed
        random = np.random.default_rng([seed, state.step, accelerator.process_index, 1])
        torch.manual_seed(random.integers(2**31))
        share = min(0.1 + state.done / _WARM_UP, 1, (1 - state.done) / (1 - _DECAY_FROM))
        for group in self._optimiser.param_groups:
            group["lr"] = share * group["peak_lr"]

        self._wrapped.train()
        device = accelerator.device
        with torch.autocast(device.type, torch.bfloat16, has_bfloat16(device)):
            loss = self._task.loss(self._wrapped, batch, state, random)
        self._optimiser.zero_grad()
        accelerator.backward(loss.objective)
        if nn.utils.clip_grad_norm_(self._task.network.parameters(), 1.0).isfinite():
            self._optimiser.step()
            self._bad_steps = 0
            state.loss, state.tokens = state.loss + loss.summed.item(), state.tokens + loss.tokens
        elif (count := self._bad_steps + 1) < _MAX_BAD_STEPS:
            self._bad_steps = count
        else:
            raise PlaitError(
                f"the loss was not finite {count} times in a row; lower --learning-rate"
            )

    def _extend_curve(self) -> None:
        """Add a point to the learning curve, if one is due."""
        state = self.state
        if int(min(1, state.done) * _CURVE_POINTS) <= len(state.curve):
            return
        self._task.network.eval()
        with torch.no_grad():
            cer = self._task.dev_cer(min(CURVE_SECONDS, self._schedule.budget / 20))
        loss = state.loss / state.tokens if state.tokens else math.inf
        minutes, epochs = state.seconds / 60, state.speech_seconds / self._epoch_seconds
        point = CurvePoint(minutes=minutes, epochs=epochs, loss=min(loss, 99), dev_cer=cer)
        state.curve, state.loss, state.tokens = [*state.curve, point], 0.0, 0
        line = "%5.1f min, %4.1f epochs: loss %.2f, development CER %.1f%%"
        logger.info(line, minutes, epochs, loss, 100 * cer)

    def _save_if_due(self, now: float) -> None:
        if (now - self._saved > SAVE_INTERVAL and not self._bad_steps) or self.state.done >= 1:
            checkpoint.save(self._checkpoint_path, self._task.network, self._optimiser, self.state)
            self._saved = now
