"""One CTC run, from the manifests to the model folder."""

from dataclasses import replace
from typing import Any

from plait.engines.ctc.acoustic import CtcAcousticModel
from plait.engines.ctc.export import export
from plait.engines.folder import read_language_model
from plait.engines.whisper.base_model import BaseReference
from plait.engines.whisper.model import WhisperModel
from plait.errors import UsageError
from plait.lm import LanguageModel
from plait.lm.reading import read_text
from plait.lm.vocabulary import Scheme
from plait.models.cards import read_object
from plait.models.layout import CONFIG
from plait.pipeline.loading import converting
from plait.training.choice import trained_folder
from plait.training.corpus import minutes
from plait.training.ctc import frozen, networks
from plait.training.ctc.data import (
    AudioInputs,
    CtcData,
    CtcInputs,
    has_frame_per_character,
    row_fits,
)
from plait.training.ctc.finishing import CtcFinisher
from plait.training.ctc.task import CtcTask
from plait.training.ctc.warm_start import EarlierModel, save_trained
from plait.training.model_card import write_model_card
from plait.training.network_report import CtcReport
from plait.training.network_run import NetworkRun, start_accelerator
from plait.training.network_settings import FAST_BASE, NetworkSettings
from plait.types.progress import OnProgress

_EPOCHS, _MAX_EPOCHS = 10, 40  # without a time budget, and within one or on cached frames
_MIN_STEPS = 500
_CPU_BATCH, _GPU_BATCH = 16.0, 64.0  # seconds
_FROZEN_WIDTH = 1024  # an encoder this wide is frozen whole, unless --freeze says otherwise
_DEPTHS = 2  # the last points of the frozen encoder at which its frames are taken


def train(settings: NetworkSettings, on_progress: OnProgress, started: float) -> CtcReport | None:
    """Train within a budget that counts from `started`, on the monotonic clock.

    Of several processes, only the first finishes the model and has a report.
    """
    accelerator = start_accelerator(settings)
    has_gpu, base = accelerator.device.type == "cuda", settings.base or FAST_BASE
    earlier = EarlierModel.load(folder) if (folder := trained_folder(base)) else None
    scheme = Scheme(settings.languages, tokenizer=settings.tokenizer)
    for path in settings.text:  # a fault in one must show now, and not after the training
        read_text([path], scheme, report_dropped=True)
    encoder = _frozen_encoder(base, earlier, settings, on_progress)

    with NetworkRun.prepared(
        settings, accelerator, has_frame_per_character, encoder, on_progress, started
    ) as run:
        data = CtcData(run.corpus, earlier.card.characters if earlier else "")
        finisher = CtcFinisher(settings, data, on_progress)
        inputs: CtcInputs[Any]
        if encoder:
            cache = run.encoded(encoder, row_fits, len(finisher.dev.clips))
            inputs = frozen.CachedInputs(cache, encoder, settings.augmentations)
            model = frozen.initialise(encoder, inputs, data.alphabet, settings)
        else:
            model = _fine_tuned(base, earlier, data, settings, has_gpu=has_gpu)
            inputs = AudioInputs(run.corpus, model.card, settings.augmentations)
        if earlier:
            earlier.copy_into(model)
        batch = settings.batch_seconds or (_GPU_BATCH if has_gpu else _CPU_BATCH)
        usual = _MAX_EPOCHS if settings.max_minutes or has_gpu or encoder else _EPOCHS
        epochs = max(usual, _MIN_STEPS * min(1, batch / (60 * minutes(run.corpus.main))))
        state = run.train(CtcTask(model, data, inputs, batch), epochs, finisher.seconds)
        if not accelerator.is_main_process:
            return None

        with run.writing() as folder:
            on_progress("Exporting", 0)
            save_trained(model, folder)
            export(model.network, inputs.dev(finisher.dev.clips[0]), folder)
            encode = encoder.model.encode if encoder else None
            acoustic = CtcAcousticModel(folder, model.card, settings.threads, encode)
            frames = [acoustic.scores(inputs.dev(clip)) for clip in finisher.dev.clips]
            earlier_lm = _language_model(earlier, settings)
            report = CtcReport(
                base=model.card.base,
                curve=state.curve,
                decoding=finisher.add_decoder(model.card, folder, frames, earlier_lm),
                comparison=finisher.compare(base, folder),
                left_out=run.corpus.left_out,
                minutes=run.minutes,
            )
            report.save(folder)
            write_model_card(folder, report, run.trained_on)
    return report


def _frozen_encoder(
    base: str, earlier: EarlierModel | None, settings: NetworkSettings, on_progress: OnProgress
) -> frozen.UpperFrames | None:
    """Load the base's encoder, if all of it is to stay as it is."""
    with converting(base, on_progress) as on_conversion:
        if earlier:
            if settings.freeze is not None:
                raise UsageError(f"--freeze cannot change the layers that {base} was trained with")
            if not (reference := earlier.card.base_model):
                return None
            model = reference.load(earlier.folder, "auto", settings.threads, on_conversion)
            return frozen.UpperFrames(model, reference, earlier.card.depths)
        config = read_object(networks.find_base(base) / CONFIG)
        if config["model_type"] != "whisper":
            return None
        usual = config["encoder_layers"] * (config["d_model"] >= _FROZEN_WIDTH)
        if (usual if settings.freeze is None else settings.freeze) < config["encoder_layers"]:
            return None
        model = WhisperModel.load(base, "auto", settings.threads, on_conversion)
        depths = tuple(model.encode.depths[1:][-_DEPTHS:])
        return frozen.UpperFrames(model, BaseReference.of(base, model, on_conversion), depths)


def _fine_tuned(
    base: str,
    earlier: EarlierModel | None,
    data: CtcData,
    settings: NetworkSettings,
    *,
    has_gpu: bool,
) -> networks.CtcModel:
    if not (built := earlier and earlier.card.fine_tuning):
        return networks.initialise(base, data.alphabet, settings, has_gpu=has_gpu)
    same = replace(settings, freeze=built.frozen)
    return networks.initialise(
        built.checkpoint, data.alphabet, same, has_gpu=has_gpu, stride=built.stride
    )


def _language_model(
    earlier: EarlierModel | None, settings: NetworkSettings
) -> LanguageModel[Any] | None:
    """Return the earlier model's, if it reads text in the same way."""
    if not earlier or earlier.card.tokenizer != settings.tokenizer:
        return None
    is_same = set(earlier.card.languages) == set(settings.languages)
    return read_language_model(earlier.folder) if is_same else None
