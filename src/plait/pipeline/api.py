"""The functions that programs call."""

import logging
import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Literal, TypedDict, TypeVar, Unpack

import numpy as np

from plait.audio import SAMPLE_RATE
from plait.audio.decode import AudioArray, AudioFile
from plait.engines import Recognizer
from plait.errors import UsageError
from plait.pipeline.longform import Channels, Options, Transcription
from plait.text.chinese import ChineseScript
from plait.text.languages import language_codes
from plait.transcript import Transcript

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "turbo"
_Choice = TypeVar("_Choice", bound=StrEnum)


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Settings(TypedDict, total=False):
    languages: str | Iterable[str] | None
    """Codes or names. Without them, the recording's languages are found."""
    model: str | PathLike[str] | Recognizer
    """A name or a folder, or what `load_model` returned."""
    keywords: str | Iterable[str]
    """Names and terms to spell as given."""
    chinese: Literal["simplified", "traditional"]
    channels: Literal["mix", "separate"]
    sample_rate: int
    """The rate of an array; 16000 unless given."""


def load_model(
    name: str | PathLike[str] = DEFAULT_MODEL,
    *,
    device: str = "auto",
    threads: int = 0,
    on_conversion: Callable[[float], None] = lambda fraction: None,
) -> Recognizer:
    """Load a model, downloading and converting it the first time. 0 threads means up to four."""
    from plait.engines.whisper.recognizer import WhisperRecognizer

    return WhisperRecognizer.load(str(name), _choice(Device, device), threads, on_conversion)


def stream(audio: str | PathLike[str] | np.ndarray, **settings: Unpack[Settings]) -> Transcription:
    """Start on a file or an array. Iterating the result decodes it, a segment at a time."""
    if unknown := settings.keys() - Settings.__annotations__:
        raise TypeError(f"unknown setting {min(unknown)!r}")
    keywords = settings.get("keywords", ())
    options = Options(
        language_codes(settings.get("languages")),
        split_keywords([keywords] if isinstance(keywords, str) else keywords),
        _choice(ChineseScript, settings.get("chinese", "simplified")),
        _choice(Channels, settings.get("channels", "mix")),
    )
    source = (
        AudioArray.wrap(audio, settings.get("sample_rate", SAMPLE_RATE))
        if isinstance(audio, np.ndarray)
        else AudioFile.open(Path(audio))
    )
    model = settings.get("model", DEFAULT_MODEL)
    recognizer = _last_model(str(model)) if isinstance(model, str | PathLike) else model
    return Transcription(source, recognizer, options)


def transcribe(audio: str | PathLike[str] | np.ndarray, **settings: Unpack[Settings]) -> Transcript:
    """Transcribe a file or an array. A damaged file gives what could be read, marked partial."""
    run = stream(audio, **settings)
    transcript = run.finish()
    if run.damage:
        logger.warning("%s", run.damage)
    return transcript


def split_keywords(lists: Iterable[str]) -> tuple[str, ...]:
    keywords = (" ".join(word.split()) for text in lists for word in re.split("[,，、\n]", text))
    return tuple(dict.fromkeys(filter(None, keywords)))


@lru_cache(maxsize=1)
def _last_model(name: str) -> Recognizer:
    return load_model(name)


def _choice(kind: type[_Choice], value: str) -> _Choice:
    try:
        return kind(value.lower())
    except ValueError:
        raise UsageError(f"{value!r} is not one of {', '.join(kind)}") from None
