"""The table of engines, and the engine that a model belongs to."""

from dataclasses import dataclass
from pkgutil import resolve_name

from plait.engines import Recognizer
from plait.engines.whisper.names import SHORT_NAMES
from plait.errors import ModelError
from plait.models.cache import OnConversion, architecture

TRAINING_MODULES = ("accelerate", "torch", "transformers")
WAV2VEC2 = "wav2vec2"


@dataclass(frozen=True)
class Engine:
    # A class under `plait.engines`, imported only when it is used. Its `load` takes the arguments
    # of `load_recognizer`.
    recognizer: str
    architectures: tuple[str, ...] = ()  # a manifest's `engine`, or a checkpoint's `model_type`
    prefixes: tuple[str, ...] = ()  # of model names that are no folder or checkpoint


ENGINES = {
    # A checkpoint without a type goes to Whisper's converter, which says what is wrong with it.
    "whisper": Engine("whisper.recognizer:WhisperRecognizer", ("whisper", "")),
    "ctc": Engine("ctc.recognizer:CtcRecognizer", ("ctc", WAV2VEC2)),
    "hybrid": Engine("hybrid.recognizer:HybridRecognizer", ("hybrid",)),
    "remote": Engine("remote.recognizer:RemoteRecognizer", prefixes=("http://", "https://")),
}


def load_recognizer(name: str, device: str, threads: int, on_progress: OnConversion) -> Recognizer:
    kind = resolve_name(f"plait.engines.{ENGINES[engine_of(name)].recognizer}")
    recognizer: Recognizer = kind.load(name, device, threads, on_progress)
    return recognizer


def engine_of(name: str) -> str:
    """The key in `ENGINES` for a model's name, folder or address."""
    for key, engine in ENGINES.items():
        if name.lower().startswith(engine.prefixes):
            return key
    model_type = architecture_of(name)
    for key, engine in ENGINES.items():
        if model_type in engine.architectures:
            return key
    raise ModelError(f"{name}: it is a {model_type} model, not a Whisper or wav2vec 2.0 model")


def architecture_of(name: str) -> str:
    is_stock = name in SHORT_NAMES or name in SHORT_NAMES.values()
    return "whisper" if is_stock else architecture(name, SHORT_NAMES)
