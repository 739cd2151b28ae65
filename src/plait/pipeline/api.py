"""The functions that transcribe, translate and align one recording, and find its speakers."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from plait.audio import SAMPLE_RATE
from plait.audio.decode import Audio
from plait.audio.inputs import AudioInput, open_audio
from plait.errors import FileError, SettingError, UsageError
from plait.files import read_text
from plait.options import (
    ALIGNING_MODEL,
    AUTO,
    DEFAULT_MODEL,
    FOR_FILES,
    LIVE_MODEL,
    SPEAKERS,
    Options,
)
from plait.pipeline.live.transcription import LiveTranscription
from plait.pipeline.loading import Model
from plait.pipeline.longform import Transcription
from plait.pipeline.speakers import is_speaker_failure, with_names
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.translate import is_failure
from plait.settings import refuse_settings, takes_settings, validated
from plait.text.scripts import languages_by_script
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Transcript

logger = logging.getLogger(__name__)

NOT_LIVE = (*FOR_FILES, *SPEAKERS)  # the options that need a whole recording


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


@takes_settings(Options, without=["model", *NOT_LIVE])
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
    refuse_settings(settings, NOT_LIVE)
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
    _check_transcript(transcript)
    transcriber = Transcriber(
        model, on_progress=on_progress, translate_to=to, translator=translator, chinese=chinese
    )
    if not (stages := transcriber.stages):
        raise UsageError("name the language to translate to")
    source = _recording_of(transcript, audio, sample_rate)
    for stage in stages:
        transcript = stage(transcript, source)
    for notice in filter(is_failure, transcript.notices):
        logger.warning("%s", notice.message)
    return transcript


def diarize(
    transcript: Transcript,
    speakers: str | int = AUTO,
    *,
    speaker_names: str | Iterable[str] = (),
    audio: AudioInput | None = None,
    sample_rate: int | None = None,
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> Transcript:
    """Give each segment its speaker, cutting it where that changes. A failure gets a notice.

    `speakers` is "auto" or their number. The sound is `audio`, or else the transcript's own.
    """
    _check_transcript(transcript)
    transcriber = Transcriber(
        on_progress=on_progress,
        speakers=AUTO if speakers is None else speakers,
        speaker_names=speaker_names,
        threads=threads,
    )
    source = _recording_of(transcript, audio, sample_rate)
    for stage in transcriber.stages:
        transcript = stage(transcript, source)
    for notice in filter(is_speaker_failure, transcript.notices):
        logger.warning("%s", notice.message)
    return transcript


def name_speakers(
    transcript: Transcript, names: str | Iterable[str] | Mapping[str, str]
) -> Transcript:
    """Name the speakers in the order in which they first speak, or else the channels.

    A mapping such as `{"Speaker 2": "Asha"}` renames only those, and may give two the same name.
    """
    _check_transcript(transcript)
    if not isinstance(names, Mapping):
        return with_names(transcript, validated(Options, {"speaker_names": names}).speaker_names)
    if not all(isinstance(name, str) and name.strip() for name in names.values()):
        raise SettingError(f"names: each should be some text, not {names!r:.80}")
    return with_names(transcript, {old: " ".join(new.split()) for old, new in names.items()})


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
    if not (codes := transcriber.options.language_tags or languages_by_script(text)):
        raise UsageError("name the text's languages, as in --languages es,en")
    if not (words := untimed_words(text, codes)) and file:
        raise FileError(f"{file}: has no words")
    recognizer = transcriber.recognizer
    on_progress("Aligning", 0)
    return force(source, words, recognizer, track)


def _check_transcript(transcript: object) -> None:
    if not isinstance(transcript, Transcript):
        raise SettingError(f"transcript: should be a Transcript, not {transcript!r:.80}")


def _recording_of(
    transcript: Transcript, audio: AudioInput | None, sample_rate: int | None
) -> Audio | None:
    if audio is None and transcript.audio and transcript.audio.exists():
        audio = transcript.audio
    if audio is None:
        return None
    return open_audio(audio, sample_rate=sample_rate, track=transcript.track)
