"""One CTC run, from the manifests to the model folder."""

import logging
import time
from contextlib import ExitStack

import torch
from accelerate import Accelerator

from plait.corpus.manifest import read_manifest
from plait.engines.ctc.export import export
from plait.files import replacing_folder
from plait.lm.reading import read_text
from plait.lm.vocabulary import Scheme
from plait.training.corpus import minutes, prepare
from plait.training.ctc import networks
from plait.training.ctc.data import CtcData, has_frame_per_character
from plait.training.ctc.finishing import CtcFinisher
from plait.training.ctc.report import CtcReport
from plait.training.ctc.task import CtcTask
from plait.training.network_settings import CPU_BASE, GPU_BASE, NetworkSettings
from plait.training.trainer import Trainer, TrainerSchedule
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress

logger = logging.getLogger(__name__)

_EPOCHS, _MAX_EPOCHS = 10, 40  # without a time budget, and within one
_MIN_STEPS = 500
_CPU_BATCH, _GPU_BATCH = 16.0, 64.0  # seconds


def train(settings: NetworkSettings, on_progress: OnProgress, started: float) -> CtcReport | None:
    """Train within a budget that counts from `started`, on the monotonic clock.

    Of several processes, only the first finishes the model and has a report.
    """
    accelerator = Accelerator(cpu=not torch.cuda.is_available())
    has_gpu = accelerator.device.type == "cuda"
    if settings.threads:
        torch.set_num_threads(settings.threads)
    base = settings.base or (GPU_BASE if has_gpu else CPU_BASE)
    base_folder = networks.find_base(base)
    tables = [read_manifest(path) for path in settings.manifests]
    scheme = Scheme(settings.languages, tokenizer=settings.tokenizer)
    for path in settings.text:  # a fault in one must show now, and not after the training
        read_text([path], scheme, report_dropped=True)

    workspace = Workspace(settings.output, "checkpoint.safetensors")
    with ExitStack() as stack:
        with accelerator.main_process_first():
            if accelerator.is_main_process:
                stack.enter_context(workspace.claimed(settings, tables))
            corpus = prepare(settings, tables, workspace, has_frame_per_character, on_progress)
        data, speech_minutes = CtcData(corpus), minutes(corpus.main)
        model = networks.initialise(base, base_folder, data.alphabet, settings, has_gpu=has_gpu)
        finisher = CtcFinisher(settings, data, on_progress)
        batch = settings.batch_seconds or (_GPU_BATCH if has_gpu else _CPU_BATCH)
        usual = _MAX_EPOCHS if settings.max_minutes or has_gpu else _EPOCHS
        epochs = settings.epochs or max(usual, _MIN_STEPS * min(1, batch / (60 * speech_minutes)))
        trainer = Trainer(
            CtcTask(model, data, batch, settings.augmentations),
            corpus,
            TrainerSchedule(epochs, settings.budget - finisher.seconds, started, settings.seed),
            workspace.checkpoint,
            accelerator,
        )
        earlier = trainer.state.seconds
        if trainer.state.step:
            logger.info("Going on from %.0f%% of the training", 100 * min(1, trainer.state.done))
        else:
            logger.info("Training %s on %.0f minutes of speech", base, speech_minutes)
        trainer.run(on_progress)
        if not accelerator.is_main_process:
            return None

        with replacing_folder(settings.output.resolve()) as folder:
            on_progress("Exporting", 0)
            export(model.network, model.card, folder)
            report = CtcReport(
                base=model.card.base,
                curve=trainer.state.curve,
                decoding=finisher.add_decoder(model.card, folder),
                comparison=finisher.compare(base, folder),
                left_out=corpus.left_out,
                minutes=(earlier + time.monotonic() - started) / 60,
            )
            report.save(folder)
        workspace.checkpoint.unlink()
    return report
