"""Train a recognizer from Python."""

import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plait.engines.hybrid.folder import LEXICON
from plait.engines.loading import TRAINING_MODULES
from plait.errors import FileError, UsageError, require_extra
from plait.files import command_scope, protect_inputs
from plait.models.cache import MANIFEST
from plait.pipeline.loading import folder_named
from plait.settings import settings_of, takes_settings, validated
from plait.training.choice import chosen
from plait.training.engines import engine_run
from plait.training.hybrid.settings import HybridSettings
from plait.training.model_card import MODEL_CARD
from plait.training.network_settings import NetworkSettings
from plait.training.report import TrainingReport
from plait.training.self_training.run import self_train
from plait.training.settings import TrainingEngine, TrainingSettings
from plait.types.progress import OnProgress, ignore_progress

_ENGINES_OF = {NetworkSettings: "ctc or whisper", HybridSettings: "hybrid"}


@dataclass(frozen=True)
class AllTrainingSettings(HybridSettings, NetworkSettings):
    """The settings of all engines together, as `train` takes them."""


@takes_settings(AllTrainingSettings, without=("manifest", "languages", "output"))
def train(
    manifest: str | Path | Iterable[str | Path],
    *,
    languages: str | Iterable[str] = (),
    output: str | Path,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> TrainingReport | None:
    """Train a recognizer on manifests of transcribed speech, and write it to the folder `output`.

    Where several manifests have the same audio, the transcript in the last of them counts.
    The labels that are made for `unlabelled` audio are saved as `OUTPUT.labels.tsv`.
    The same call resumes an interrupted run. The report is also saved as `report.json` in the
    folder. Under `accelerate launch`, all processes but the first return None. The learning
    curve is logged to `plait.training` at the level INFO, and what is left out as warnings.
    """
    started = time.monotonic()
    given = {"manifest": manifest, "languages": languages, "output": output}
    given |= {name: value for name, value in settings.items() if value is not None}
    everything = validated(AllTrainingSettings, given)
    given = {name: getattr(everything, name) for name in given}  # an iterator can be read only once
    is_hybrid = everything.engine == TrainingEngine.HYBRID
    _refuse_other_engines_settings(given, HybridSettings if is_hybrid else NetworkSettings)
    _check_self_training(everything)
    try:
        with command_scope():
            _check_output(everything)
            if is_hybrid:
                return _run(validated(HybridSettings, given), on_progress, started)
            require_extra("train", "training", TRAINING_MODULES)
            return _run(
                chosen(validated(NetworkSettings, given), on_progress), on_progress, started
            )
    except OSError as error:  # such as of a path that cannot even be looked at
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise FileError(message) from error


def _run(
    settings: TrainingSettings, on_progress: OnProgress, started: float
) -> TrainingReport | None:
    run = engine_run(settings)
    if settings.unlabelled:
        return self_train(settings, run, on_progress, started)
    return run(settings, on_progress, started)


def _refuse_other_engines_settings(given: Mapping[str, Any], kind: type[TrainingSettings]) -> None:
    allowed = [setting.name for setting in settings_of(kind)]
    for other, engines in _ENGINES_OF.items():
        for setting in settings_of(other, without=allowed):
            if setting.name in given:
                option = setting.name.replace("_", "-")
                raise UsageError(f"--{option} works only with --engine {engines}")


def _check_self_training(settings: AllTrainingSettings) -> None:
    if not settings.unlabelled:
        return
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise UsageError("--unlabelled works in one process only; run it without a launcher")
    if settings.keep_stages:
        raise UsageError("--keep-stages does not work with --unlabelled")


def _check_output(settings: AllTrainingSettings) -> None:
    output = settings.output
    for option, model in (("--base", settings.base), ("--teacher", settings.teacher)):
        if (folder := folder_named(model)) and folder.resolve().is_relative_to(output.resolve()):
            raise UsageError(
                f"{output}: holds the {option} model; choose a new folder for the result"
            )
    if output.is_file():
        raise FileError(f"{output}: is a file, and a model is a folder")
    if any(output.glob("[!.]*")):
        if not (output / MANIFEST).exists():
            raise FileError(f"{output}: holds other files; choose a new folder for the model")
        if not settings.overwrite:
            raise FileError(f"{output}: holds a model already; --overwrite replaces it")
    inputs = [settings.lexicon, *settings.manifests, *settings.text]
    protect_inputs(inputs, [output / LEXICON, output / MODEL_CARD])
