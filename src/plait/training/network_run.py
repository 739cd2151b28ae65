"""The course of a run that trains a PyTorch network, whichever engine it is for."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, Self

import torch
from accelerate import Accelerator

from plait.corpus.manifest import read_manifest
from plait.files import replacing_folder
from plait.training.batching import Row
from plait.training.checkpoint import TrainerState
from plait.training.choice import record_choice
from plait.training.clips import TextFits
from plait.training.corpus import TrainingCorpus, minutes, prepare
from plait.training.frames import FOLDER, FrameCache, FrozenEncoder, check_space
from plait.training.network_settings import NetworkSettings
from plait.training.trainer import Trainer, TrainerSchedule, TrainingTask
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress

logger = logging.getLogger(__name__)


def start_accelerator(settings: NetworkSettings) -> Accelerator:
    accelerator = Accelerator(cpu=not torch.cuda.is_available())
    if settings.threads:
        torch.set_num_threads(settings.threads)
    return accelerator


@dataclass
class NetworkRun:
    settings: NetworkSettings
    accelerator: Accelerator
    workspace: Workspace
    corpus: TrainingCorpus
    on_progress: OnProgress
    started: float  # this attempt, on the monotonic clock
    _earlier: float = field(default=0.0, init=False)  # the seconds of the attempts before it
    trained_on: TrainingCorpus = field(init=False)  # less any speech that was not encoded in time

    def __post_init__(self) -> None:
        self.trained_on = self.corpus

    @classmethod
    @contextmanager
    def prepared(
        cls,
        settings: NetworkSettings,
        accelerator: Accelerator,
        text_fits: TextFits,
        encoder: FrozenEncoder | None,
        on_progress: OnProgress,
        started: float,
    ) -> Iterator[Self]:
        """Claim the workspace and read the speech, if there is room for the encoder's frames."""
        tables = [read_manifest(path) for path in settings.manifests]
        workspace = Workspace(settings.output, "checkpoint.safetensors")
        with ExitStack() as stack:
            with accelerator.main_process_first():
                if accelerator.is_main_process:
                    stack.enter_context(workspace.claimed(settings, tables))
                    record_choice(settings)
                    if encoder:
                        check_space(workspace.folder, encoder, chain(*tables))
                corpus = prepare(settings, tables, workspace, text_fits, on_progress)
            yield cls(settings, accelerator, workspace, corpus, on_progress, started)

    @property
    def minutes(self) -> float:
        """The time of all attempts together."""
        return (self._earlier + time.monotonic() - self.started) / 60

    def encoded(
        self, encoder: FrozenEncoder, fits: Callable[[Row], bool], dev_clips: int
    ) -> FrameCache:
        with self.accelerator.main_process_first():
            cache = FrameCache(self.workspace.folder, self.corpus, self.settings, fits, dev_clips)
            cache.fill(encoder, self.started, self.on_progress)
        self._earlier = cache.earlier_seconds
        self.trained_on = self.corpus.limited_to({c for e in cache.examples for c in e.clips})
        return cache

    def train(self, task: TrainingTask[Any], epochs: float, reserve: float) -> TrainerState:
        """Train until the epochs are over, or only `reserve` seconds of the time limit are left."""
        settings, budget = self.settings, self.settings.budget - reserve
        schedule = TrainerSchedule(settings.epochs or epochs, budget, self.started, settings.seed)
        corpus = self.trained_on
        trainer = Trainer(task, corpus, schedule, self.workspace.checkpoint, self.accelerator)
        state = trainer.state
        state.seconds = self._earlier = max(state.seconds, self._earlier)
        if state.step:
            logger.info("Going on from %.0f%% of the training", 100 * min(1, state.done))
        else:
            speech = minutes(corpus.main)
            logger.info("Training %s on %.0f minutes of speech", settings.base, speech)
        trainer.run(self.on_progress)
        return state

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Give a folder that becomes the model's at the end. Only then is the work discarded."""
        with replacing_folder(self.settings.output.resolve()) as folder:
            yield folder
        self.workspace.checkpoint.unlink()
        shutil.rmtree(self.workspace.folder / FOLDER, ignore_errors=True)
