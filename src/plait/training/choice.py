"""Choose the engine and the base model that the user left open, by what measured best."""

import logging
import random
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.decode import AudioArray
from plait.corpus.audio_loader import AudioLoader, duration
from plait.corpus.manifest import read_manifest
from plait.engines.loading import architecture_of
from plait.errors import AudioError, ModelError, UsageError
from plait.files import write_text
from plait.models.cache import MANIFEST, checked
from plait.models.cards import read_json, read_object
from plait.options import DEFAULT_MODEL
from plait.pipeline.loading import folder_named, load_model
from plait.pipeline.transcriber import Transcriber
from plait.text.languages import language_name
from plait.training.clips import MAX_SECONDS
from plait.training.curves import character_error_rate
from plait.training.frames import lengths
from plait.training.network_settings import FAST_BASE, NetworkSettings
from plait.training.settings import TrainingEngine
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress
from plait.types.threads import thread_count
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

_RECORD = "choice.json"  # in the workspace
_MIN_BUDGET = 180.0  # seconds; the large model takes half a minute only to be loaded and compared
_ENCODING_SPEED = 4.0  # of the large model: seconds of speech a second, on each of up to four cores
_ENCODING_SHARE, _SHARE_WITH_UNLABELLED = 0.5, 0.15  # of the time limit, at most
_SAMPLE_SECONDS = 40.0
_MAX_STOCK_CER = 0.45  # above this, Whisper's decoder has little to build on


class _Choice(BaseModel):
    engine: TrainingEngine
    base: str
    reason: str = ""


def trained_folder(name: str | None) -> Path | None:
    """Return the folder of that name, if `plait train` made it."""
    folder = folder_named(name)
    return folder if folder and read_object(checked(folder) / MANIFEST).get("languages") else None


def chosen(settings: NetworkSettings, on_progress: OnProgress) -> NetworkSettings:
    """Fill in the engine and the base. An interrupted run keeps those that it began with."""
    if settings.base:
        choice = _Choice(engine=_engine_for(settings.base, settings), base=settings.base)
    elif settings.engine == TrainingEngine.WHISPER:
        choice = _Choice(engine=settings.engine, base=DEFAULT_MODEL)
    elif (record := _record(settings)).exists() and not settings.overwrite:
        choice = read_json(record, TypeAdapter(_Choice))
    else:
        choice = _best(settings, on_progress)
        logger.info("Chose --engine %s --base %s, as %s", choice.engine, choice.base, choice.reason)
    engine = settings.engine or choice.engine
    if engine == TrainingEngine.WHISPER and settings.text:
        raise UsageError("--text is for a model's own language model; with Whisper, use --lm")
    return replace(settings, engine=engine, base=choice.base)


def record_choice(settings: NetworkSettings) -> None:
    choice = _Choice.model_validate(settings, from_attributes=True)
    write_text(_record(settings), choice.model_dump_json())


def _record(settings: NetworkSettings) -> Path:
    return Workspace(settings.output, _RECORD).checkpoint


def _engine_for(base: str, settings: NetworkSettings) -> TrainingEngine:
    if not trained_folder(base):
        return settings.engine or TrainingEngine.CTC
    engine = architecture_of(base)
    if engine not in (TrainingEngine.WHISPER, TrainingEngine.CTC):
        raise ModelError(f"{base}: a {engine} model cannot be trained further")
    if settings.engine not in (None, engine):
        raise UsageError(f"{base}: was trained with --engine {engine}, not {settings.engine}")
    return TrainingEngine(engine)


def _best(settings: NetworkSettings, on_progress: OnProgress) -> _Choice:
    def ctc(base: str, reason: str) -> _Choice:
        return _Choice(engine=TrainingEngine.CTC, base=base, reason=reason)

    if settings.freeze is not None:
        return ctc(FAST_BASE, "--freeze asks for fine-tuning")
    if settings.budget < _MIN_BUDGET:
        return ctc(FAST_BASE, "there is too little time for a large model")
    paths = settings.manifests[: -1 if settings.dev else None]
    rows = [row for path in paths for row in read_manifest(path)]
    if settings.engine:
        reason = "that is the most accurate"
    elif settings.text:
        reason = "--text asks for a language model"
    else:
        can_adapt, reason = _is_adaptable(settings, rows, on_progress)
        if can_adapt:
            return _Choice(engine=TrainingEngine.WHISPER, base=DEFAULT_MODEL, reason=reason)
    allowed = settings.budget * (_SHARE_WITH_UNLABELLED if settings.unlabelled else _ENCODING_SHARE)
    if settings.max_minutes and _encoding_seconds(rows, settings) > allowed:
        return ctc(FAST_BASE, f"there is too little time for {DEFAULT_MODEL} to encode the speech")
    return ctc(DEFAULT_MODEL, reason)


def _is_adaptable(
    settings: NetworkSettings, rows: list[Utterance], on_progress: OnProgress
) -> tuple[bool, str]:
    """Try the stock model on some of the speech. The result comes with its reason."""
    model = load_model(DEFAULT_MODEL, threads=settings.threads, on_progress=on_progress)
    if lacking := [code for code in settings.languages if code not in model.capabilities.languages]:
        return False, f"Whisper lacks {language_name(lacking[0])}"
    transcriber, sample = Transcriber(model, languages=settings.languages), _sample(rows, settings)
    if not sample:
        return True, "Whisper knows the languages"
    hypotheses: list[str] = []
    for _, samples in sample:
        on_progress("Choosing an engine", len(hypotheses) / len(sample))
        hypotheses.append(transcriber.start(AudioArray(samples[None], SAMPLE_RATE)).finish().text)
    cer = character_error_rate([text for text, _ in sample], hypotheses, settings.tokenizer)
    return cer < _MAX_STOCK_CER, f"stock Whisper has a CER of {cer:.0%} on a sample"


def _sample(rows: list[Utterance], settings: NetworkSettings) -> list[tuple[str, Samples]]:
    loader, sample, seconds = AudioLoader(), [], 0.0
    for row in random.Random(settings.seed).sample(rows, len(rows)):
        with suppress(AudioError):  # it is reported when all the speech is read
            if 0 < (length := duration(row) or 0) <= MAX_SECONDS and settings.tokenizer.tokens(
                row.text
            ):
                sample.append((row.text, loader.samples(row)))
                seconds += length
        if seconds > _SAMPLE_SECONDS:
            break
    return sample


def _encoding_seconds(rows: list[Utterance], settings: NetworkSettings) -> float:
    import torch

    if torch.cuda.is_available():
        return 0.0
    return sum(lengths(rows)) / (_ENCODING_SPEED * min(4, thread_count(settings.threads)))
