"""Find the engine that a model belongs to."""

from pathlib import Path

from plait.engines import Recognizer
from plait.engines.ctc.folder import ENGINE, NETWORK
from plait.engines.hybrid import folder as hybrid
from plait.engines.whisper.names import SHORT_NAMES
from plait.errors import ModelError, require_extra
from plait.models.cache import Kind, OnProgress, architecture, checked, converted
from plait.models.layout import read_config, weight_files

TRAINING_MODULES = ("accelerate", "torch", "transformers")
WAV2VEC2 = "wav2vec2"


def load_recognizer(name: str, device: str, threads: int, on_progress: OnProgress) -> Recognizer:
    model_type = architecture_of(name)
    if model_type == hybrid.ENGINE:
        from plait.engines.hybrid.recognizer import HybridRecognizer

        # Only a folder can be one, and it needs no converting.
        return HybridRecognizer(checked(Path(name).expanduser()))
    if model_type in (ENGINE, WAV2VEC2):
        from plait.engines.ctc.recognizer import CtcRecognizer

        kind = Kind(ENGINE, _convert, network=NETWORK)
        return CtcRecognizer(converted(name, kind, "int8", on_progress), threads)
    if model_type not in ("whisper", ""):  # without a type, the converter says what is wrong
        raise ModelError(f"{name}: it is a {model_type} model, not a Whisper or wav2vec 2.0 model")

    from plait.engines.whisper.recognizer import WhisperRecognizer

    return WhisperRecognizer.load(name, device, threads, on_progress)


def engine_of(name: str) -> str:
    engines = {hybrid.ENGINE: hybrid.ENGINE, ENGINE: ENGINE, WAV2VEC2: ENGINE}
    return engines.get(architecture_of(name), "whisper")


def architecture_of(name: str) -> str:
    is_stock = name in SHORT_NAMES or name in SHORT_NAMES.values()
    return "whisper" if is_stock else architecture(name, SHORT_NAMES)


def _convert(checkpoint: Path, folder: Path, precision: str, on_progress: OnProgress) -> None:
    read_config(checkpoint, [WAV2VEC2], "a wav2vec 2.0 checkpoint")
    weight_files(checkpoint)
    require_extra("train", "converting a wav2vec 2.0 model, once,", TRAINING_MODULES)
    from plait.engines.ctc.export import convert

    convert(checkpoint, folder, on_progress)
