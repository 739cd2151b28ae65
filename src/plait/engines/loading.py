"""The table of engines, and the engine that a model belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name

from plait.engines import Recognizer
from plait.engines.whisper.names import SHORT_NAMES
from plait.errors import ModelError
from plait.models.cache import OnConversion, architecture
from plait.models.mms import split_suffix, with_language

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
    model, suffix = split_suffix(name)
    model_type = architecture_of(model)
    if suffix and model_type not in ENGINES["ctc"].architectures:
        raise ModelError(f"{model}: it has no adapter for each language; leave out #{suffix}")
    for key, engine in ENGINES.items():
        if model_type in engine.architectures:
            return key
    raise ModelError(f"{name}: it is a {model_type} model, not a Whisper or wav2vec 2.0 model")


def name_for_languages(name: str, languages: Sequence[str]) -> str:
    """The name to load for these languages, which differs for a model with an adapter for each."""
    is_remote = name.lower().startswith(ENGINES["remote"].prefixes)
    return name if is_remote or _is_stock(name) else with_language(name, languages)


def architecture_of(name: str) -> str:
    return "whisper" if _is_stock(name) else architecture(name, SHORT_NAMES)


def _is_stock(name: str) -> bool:
    return name in SHORT_NAMES or name in SHORT_NAMES.values()
