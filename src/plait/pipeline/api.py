"""The functions that programs call."""

import logging
import math
import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import numpy as np

from plait.audio import SAMPLE_RATE
from plait.audio.arrays import AudioArray
from plait.audio.decode import Audio, AudioFile
from plait.audio.pcm import Encoding, PcmDecoder
from plait.corpus.manifest import Utterance
from plait.engines import Recognizer
from plait.errors import UsageError
from plait.files import fingerprint
from plait.lm import LanguageModel, store
from plait.lm.rescoring import Rescorer
from plait.pipeline.live.partials import warm_up
from plait.pipeline.live.transcription import LiveTranscription
from plait.pipeline.longform import Transcription
from plait.pipeline.progress import Channels, Options
from plait.pipeline.translate import is_failure, translations, with_translations
from plait.scoring.counts import Score
from plait.text.chinese import ChineseScript
from plait.text.languages import language_codes
from plait.text.loading import load_tagger
from plait.translation import Translator
from plait.types.transcript import Transcript

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "turbo"
LIVE_MODEL = "small"  # the largest that keeps up on two CPU cores
ALIGNING_MODEL = "small"
_Choice = TypeVar("_Choice", bound=StrEnum)


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class _Settings(TypedDict, total=False):
    languages: str | Iterable[str] | None
    """Codes or names. Without them, the recording's languages are found."""
    model: str | PathLike[str] | Recognizer
    """A name or a folder, or what `load_model` returned."""
    keywords: str | Iterable[str]
    """Names and terms to spell as given."""
    prompt: str
    """Text in the style of the speech, or what was said before it."""
    verbatim: bool
    """Keep fillers and repetitions."""
    tagger: str | PathLike[str] | None
    """A file from `plait tag --train`."""
    lm: str | PathLike[str] | None
    """A language model's file, to choose among the candidates."""
    lm_weight: float
    chinese: Literal["simplified", "traditional"]
    sample_rate: int
    """The rate of an array or of raw bytes; 16000 unless given."""


class Settings(_Settings, total=False):
    channels: Literal["mix", "separate"]
    track: int | None
    """Which of a file's audio tracks to read, from 1. Without it, the default one."""


class LiveSettings(_Settings, total=False):
    encoding: Literal["s16le", "f32le", "mulaw", "alaw"]
    """Of audio that is fed as bytes; s16le unless given."""
    translate_to: str | None
    translator: str | PathLike[str] | None
    """`google`, or the name or folder of a translation model."""


def load_model(
    name: str | PathLike[str] = DEFAULT_MODEL,
    *,
    device: str = "auto",
    threads: int = 0,
    on_conversion: Callable[[float], None] = lambda fraction: None,
) -> Recognizer:
    """Load a model, downloading and converting it the first time. 0 threads means up to four."""
    from plait.engines.loading import load_recognizer

    return load_recognizer(str(name), _choice(Device, device), threads, on_conversion)


def stream(audio: str | PathLike[str] | np.ndarray, **settings: Unpack[Settings]) -> Transcription:
    """Start on a file or an array. Iterating the result decodes it, a segment at a time."""
    channels = _choice(Channels, settings.get("channels", "mix"))
    options = _options(settings, Settings.__optional_keys__)
    options = replace(options, channels=channels, track=settings.get("track"))
    source = _source(audio, settings.get("sample_rate", SAMPLE_RATE), options.track)
    return Transcription(source, _recognizer(settings.get("model", DEFAULT_MODEL)), options)


def transcribe(audio: str | PathLike[str] | np.ndarray, **settings: Unpack[Settings]) -> Transcript:
    """Transcribe a file or an array. A damaged file gives what could be read, marked partial."""
    run = stream(audio, **settings)
    transcript = run.finish()
    if run.damage:
        logger.warning("%s", run.damage)
    return transcript


def live(**settings: Unpack[LiveSettings]) -> LiveTranscription:
    """Start on audio that is still to come."""
    options = _options(settings, LiveSettings.__optional_keys__)
    encoding = _choice(Encoding, settings.get("encoding", "s16le"))
    pcm = PcmDecoder(settings.get("sample_rate", SAMPLE_RATE), encoding)
    model, target = settings.get("model", LIVE_MODEL), settings.get("translate_to")
    name = settings.get("translator")
    translator = _translator(target, name, model, options.chinese) if target else None
    recognizer = _recognizer(model)
    warm_up(recognizer, options)
    return LiveTranscription(recognizer, options, pcm, translator)


def translate(
    transcript: Transcript,
    to: str,
    *,
    translator: str | PathLike[str] | None = None,
    model: str | PathLike[str] | Recognizer = LIVE_MODEL,
    audio: str | PathLike[str] | np.ndarray | None = None,
    sample_rate: int = SAMPLE_RATE,
    chinese: Literal["simplified", "traditional"] = "simplified",
) -> Transcript:
    """Give each segment its translation. One that fails gets a notice, and keeps its words.

    To English, `model` translates from the sound: `audio`, or else the transcript's own.
    """
    chosen = _translator(to, translator, model, _choice(ChineseScript, chinese))
    if audio is None and transcript.audio and transcript.audio.exists():
        audio = transcript.audio
    source = None if audio is None else _source(audio, sample_rate, transcript.track)
    result = with_translations(transcript, chosen.target, translations(transcript, source, chosen))
    for notice in filter(is_failure, result.notices):
        logger.warning("%s", notice.message)
    return result


def align(
    audio: str | PathLike[str] | np.ndarray,
    text: str,
    *,
    languages: str | Iterable[str],
    model: str | PathLike[str] | Recognizer = ALIGNING_MODEL,
    sample_rate: int = SAMPLE_RATE,
    track: int | None = None,
) -> Transcript:
    """Find the times of the words of `text`. Where it does not fit the sound, there is a notice."""
    from plait.pipeline.forced import check_plain_text, force, untimed_words

    check_plain_text(text, "the text")
    words = untimed_words(text, language_codes(languages))
    return force(_source(audio, sample_rate, track), words, _recognizer(model), track)


def score(
    references: Sequence[str],
    hypotheses: Sequence[str],
    *,
    languages: str | Iterable[str] | None = None,
    any_script: bool = False,
    normalize: bool = False,
    letters: str = "",
) -> Score:
    """Score two lists of texts, pair by pair. `letters` are marks that count as letters."""
    from plait.scoring.comparison import Comparison
    from plait.scoring.measures import measure

    if isinstance(references, str) or len(references) != len(hypotheses):
        raise UsageError("give a list of references, and a list of as many hypotheses")
    said = [Utterance(str(index), text) for index, text in enumerate(references)]
    heard = {own.id: Utterance(own.id, text) for own, text in zip(said, hypotheses, strict=True)}
    found = Comparison.of(said, heard, language_codes(languages), spoken=normalize, letters=letters)
    return measure(found, any_script=any_script)


def load_lm(path: str | PathLike[str]) -> LanguageModel[Any]:
    """Load a model from `plait lm`, or any ARPA file."""
    return store.load(Path(path))


def load_rescorer(path: str | PathLike[str] | None, weight: float | None) -> Rescorer | None:
    if path is None:
        if weight is not None:
            raise UsageError("a language model's weight needs a language model")
        return None
    if weight is not None and not 0 <= weight < math.inf:
        raise UsageError(f"{weight} is no weight for a language model")
    identity = fingerprint([Path(path)]) if Path(path).exists() else ""
    return Rescorer(_last_lm(Path(path), identity), weight, identity)


def split_keywords(lists: Iterable[str]) -> tuple[str, ...]:
    keywords = (" ".join(word.split()) for text in lists for word in re.split("[,，、\n]", text))
    return tuple(dict.fromkeys(filter(None, keywords)))


def _options(settings: _Settings, known: Set[str]) -> Options:
    if unknown := settings.keys() - known:
        raise TypeError(f"unknown setting {min(unknown)!r}")
    keywords = settings.get("keywords", ())
    return Options(
        language_codes(settings.get("languages")),
        split_keywords([keywords] if isinstance(keywords, str) else keywords),
        _choice(ChineseScript, settings.get("chinese", "simplified")),
        prompt=settings.get("prompt", ""),
        tagger=load_tagger(settings.get("tagger")),
        rescorer=load_rescorer(settings.get("lm"), settings.get("lm_weight")),
        verbatim=settings.get("verbatim", False),
    )


def _source(audio: str | PathLike[str] | np.ndarray, rate: int, track: int | None) -> Audio:
    if isinstance(audio, np.ndarray):
        return AudioArray.wrap(audio, rate)
    return AudioFile.open(Path(audio), track=track)


def _recognizer(model: str | PathLike[str] | Recognizer) -> Recognizer:
    return _last_model(str(model)) if isinstance(model, str | PathLike) else model


def _translator(
    target: str,
    name: str | PathLike[str] | None,
    model: str | PathLike[str] | Recognizer,
    chinese: ChineseScript,
) -> Translator:
    from plait.pipeline.translators import Translators

    translators = Translators(str(name) if name else None, lambda: _recognizer(model), load_model)
    return translators.to(target, chinese)


@lru_cache(maxsize=1)
def _last_model(name: str) -> Recognizer:
    return load_model(name)


@lru_cache(maxsize=1)
def _last_lm(path: Path, identity: str) -> LanguageModel[Any]:
    return load_lm(path)


def _choice(kind: type[_Choice], value: str) -> _Choice:
    try:
        return kind(value.lower())
    except ValueError:
        raise UsageError(f"{value!r} is not one of {', '.join(kind)}") from None
