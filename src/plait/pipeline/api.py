"""The functions that transcribe, translate, align and convert one recording."""

import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from plait.audio import SAMPLE_RATE
from plait.audio.inputs import AudioInput, open_audio
from plait.errors import FileError, SettingError, UsageError
from plait.files import read_text
from plait.options import ALIGNING_MODEL, DEFAULT_MODEL, FOR_FILES, LIVE_MODEL, Options
from plait.pipeline.live.transcription import LiveTranscription
from plait.pipeline.loading import Model
from plait.pipeline.longform import Transcription
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.translate import is_failure
from plait.settings import refuse_settings, takes_settings
from plait.text.scripts import languages_by_script
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Transcript

logger = logging.getLogger(__name__)


@takes_settings(Options, without=["model"])
def transcribe(
    audio: AudioInput,
    *,
    model: Model = DEFAULT_MODEL,
    sample_rate: int | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Transcript:
    """Transcribe a recording. A damaged file gives what could be read, marked partial.

    audio: A path, a file's bytes, a file object, a dataset's row, or an array of samples.
    model: A name, a folder, or what `load_model` returned.
    sample_rate: The rate of an array; 16000 unless given.
    on_progress: It is called with the name of the stage and the fraction of it done.
    """
    transcriber = Transcriber(model, on_progress=on_progress, **settings)
    return transcriber.transcribe(audio, sample_rate=sample_rate)


@takes_settings(Options, without=["model"])
def stream(
    audio: AudioInput,
    *,
    model: Model = DEFAULT_MODEL,
    sample_rate: int | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Transcription:
    """Start on a recording, with the arguments of `transcribe`.

    Iterating the result, with `for` or `async for`, decodes it a segment at a time.
    """
    transcriber = Transcriber(model, on_progress=on_progress, **settings)
    return transcriber.stream(audio, sample_rate=sample_rate)


@takes_settings(Options, without=["model", *FOR_FILES])
def live(
    *,
    model: Model = LIVE_MODEL,
    sample_rate: int = SAMPLE_RATE,
    encoding: str = "s16le",
    **settings: Any,
) -> LiveTranscription:
    """Start on audio that is still to come.

    model: A name, a folder, or what `load_model` returned.
    sample_rate: The rate of the audio that will be fed.
    encoding: That of audio that is fed as bytes: s16le, f32le, mulaw or alaw.
    """
    refuse_settings(settings, FOR_FILES)
    return Transcriber(model, **settings).live(sample_rate=sample_rate, encoding=encoding)


def translate(
    transcript: Transcript,
    to: str,
    *,
    translator: str | PathLike[str] | None = None,
    model: Model = LIVE_MODEL,
    audio: AudioInput | None = None,
    sample_rate: int | None = None,
    chinese: str = "simplified",
    on_progress: OnProgress = ignore_progress,
) -> Transcript:
    """Give each segment its translation. One that fails gets a notice, and keeps its words.

    To English, `model` translates from the sound: `audio`, or else the transcript's own.
    """
    if not isinstance(transcript, Transcript):
        raise SettingError(f"transcript: should be a Transcript, not {transcript!r:.80}")
    transcriber = Transcriber(
        model, on_progress=on_progress, translate_to=to, translator=translator, chinese=chinese
    )
    if not (stages := transcriber.stages):
        raise UsageError("name the language to translate to")
    if audio is None and transcript.audio and transcript.audio.exists():
        audio = transcript.audio
    track = transcript.track
    source = None if audio is None else open_audio(audio, sample_rate=sample_rate, track=track)
    for stage in stages:
        transcript = stage(transcript, source)
    for notice in filter(is_failure, transcript.notices):
        logger.warning("%s", notice.message)
    return transcript


def align(
    audio: AudioInput,
    text: str | PathLike[str],
    *,
    languages: str | Iterable[str] | None = None,
    model: Model = ALIGNING_MODEL,
    sample_rate: int | None = None,
    track: int | None = None,
    device: str = "auto",
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> Transcript:
    """Find the times of the words of `text`. Where it does not fit the sound, there is a notice.

    `text` is a string, or the `Path` of a file. The languages are needed unless its scripts
    give them.
    """
    from plait.pipeline.forced import check_plain_text, force, untimed_words

    file = Path(text) if isinstance(text, PathLike) else None
    source = open_audio(audio, sample_rate=sample_rate, track=track)
    if not isinstance(text := read_text(file) if file else text, str):
        raise SettingError(f"text: should be a string or a Path, not {text!r:.80}")
    check_plain_text(text, str(file or "the text"))
    transcriber = Transcriber(
        model,
        on_progress=on_progress,
        languages=languages,
        track=track,
        device=device,
        threads=threads,
    )
    if not (codes := transcriber.options.languages or languages_by_script(text)):
        raise UsageError("name the text's languages, as in --languages es,en")
    if not (words := untimed_words(text, codes)) and file:
        raise FileError(f"{file}: has no words")
    recognizer = transcriber.recognizer
    on_progress("Aligning", 0)
    return force(source, words, recognizer, track)
