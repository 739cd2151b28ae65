"""One run that adapts Whisper, from the manifests to the adapter's folder."""

import torch

from plait.engines.folder import TAGGER
from plait.engines.whisper.adapter import AdapterCard, is_adapter, read_updates
from plait.engines.whisper.backend.weights import Updates
from plait.engines.whisper.base_model import BaseReference
from plait.engines.whisper.model import WhisperModel
from plait.options import DEFAULT_MODEL
from plait.pipeline.loading import converting, folder_named, public_name
from plait.text.languages import LINGUA_FRANCA, find_language
from plait.training.comparison import compare
from plait.training.finishing import DevSample
from plait.training.model_card import write_model_card
from plait.training.network_report import NetworkReport
from plait.training.network_run import NetworkRun, start_accelerator
from plait.training.network_settings import NetworkSettings
from plait.training.trainer import CURVE_SECONDS
from plait.training.whisper.network import AdaptedWhisper, cached_depth
from plait.training.whisper.targets import TokenLimit, check_scripts, target_texts
from plait.training.whisper.task import LowerLayers, WhisperTask
from plait.types.progress import OnProgress

STOCK_MODEL = DEFAULT_MODEL  # what the adapter has to beat
_EPOCHS = 12
_RESTORING_SHARE = 0.1  # of the time limit
# The time for the comparison: for loading the models, and a share of the limit for the speech.
_FIXED_SECONDS, _SHARE, _MAX_SECONDS = 20.0, 0.07, 300.0


def train(
    settings: NetworkSettings, on_progress: OnProgress, started: float
) -> NetworkReport | None:
    """Train within a budget that counts from `started`, on the monotonic clock.

    Of several processes, only the first finishes the model and has a report.
    """
    accelerator = start_accelerator(settings)
    base, reference, start = _starting_point(settings, on_progress)
    frozen = _frozen_layers(base, start, settings, has_gpu=accelerator.device.type == "cuda")
    encoder = LowerLayers(base, cached_depth(base, frozen))
    limit = TokenLimit(base.vocabulary, settings.languages)
    stand_ins = _stand_ins(settings.languages, base.languages)
    allowed = min(_SHARE * settings.budget, _MAX_SECONDS)

    with NetworkRun.prepared(
        settings, accelerator, limit.text_fits, encoder, on_progress, started
    ) as run:
        corpus, device = run.corpus, accelerator.device
        check_scripts(corpus, settings.manifest_names)
        curve_clips = corpus.dev_clips(min(CURVE_SECONDS, settings.budget / 20))
        cache = run.encoded(encoder, limit.row_fits, len(curve_clips))
        torch.manual_seed(settings.seed)
        network = AdaptedWhisper(base, frozen, start, settings.dropout or 0.0, str(device))
        network.to(device).eval()
        stock = base.with_stand_ins(stand_ins)
        task = WhisperTask(network, stock.with_decoder(network.runtime), corpus, cache, settings)
        with accelerator.main_process_first():
            seconds = _RESTORING_SHARE * settings.budget
            task.texts = target_texts(corpus, cache, stock, task.encoding, seconds, on_progress)
        state = run.train(task, _EPOCHS, min(_FIXED_SECONDS + allowed, settings.budget / 2))
        if not accelerator.is_main_process:
            return None

        with run.writing() as folder:
            network.save(folder)
            if corpus.tagger:
                corpus.tagger.save(folder / TAGGER)
            AdapterCard(
                base_model=reference,
                languages=settings.languages,
                stand_ins=stand_ins,
                has_tagger=bool(corpus.tagger),
                tokenizer=corpus.tokenizer,
            ).save(folder)
            dev = DevSample.of(corpus, 3 * allowed)
            compared = compare(STOCK_MODEL, folder, dev, allowed / 2, settings.threads, on_progress)
            report = NetworkReport(
                base=public_name(reference.name),
                curve=state.curve,
                comparison=compared,
                left_out=corpus.left_out,
                minutes=run.minutes,
            )
            report.save(folder)
            write_model_card(folder, report, run.trained_on)
    return report


def _starting_point(
    settings: NetworkSettings, on_progress: OnProgress
) -> tuple[WhisperModel, BaseReference, Updates]:
    """Load the base model, and the adapter to go on from if `--base` is one."""
    name, threads = settings.base or DEFAULT_MODEL, settings.threads
    with converting(name, on_progress) as on_conversion:
        if (folder := folder_named(name)) and is_adapter(folder):
            reference = AdapterCard.load(folder).base_model
            base = reference.load(folder, "auto", threads, on_conversion)
            return base, reference, read_updates(folder, base.weights)
        base = WhisperModel.load(name, "auto", threads, on_conversion)
        return base, BaseReference.of(name, base, on_conversion), {}


def _frozen_layers(
    base: WhisperModel, start: Updates, settings: NetworkSettings, *, has_gpu: bool
) -> int:
    """Count the encoder's layers that get no adapter. One that has an adapter keeps it."""
    layers = base.size.encoder_layers
    usual = 0 if has_gpu else layers
    adapted = [n for n in range(layers) if any(k.startswith(f"encoder/layer_{n}/") for k in start)]
    return min(layers, usual if settings.freeze is None else settings.freeze, *adapted)


def _stand_ins(languages: tuple[str, ...], known: tuple[str, ...]) -> dict[str, str]:
    """A language that Whisper lacks takes the token of a relative, or of one that it mixes with."""
    return {
        code: next(c for c in (find_language(code).family, *languages, LINGUA_FRANCA) if c in known)
        for code in languages
        if code not in known
    }
