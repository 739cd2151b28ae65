"""Write a saved transcript in other formats, or translate it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from os import PathLike
from pathlib import Path
from typing import Any

from plait.audio.decode import AudioFile
from plait.errors import UsageError
from plait.files import command_scope
from plait.formats import load
from plait.formats.translated import translation_only, without_translation
from plait.options import LIVE_MODEL
from plait.pipeline.loading import Model
from plait.pipeline.outputs import Destination, Paths, name_of, write_transcript
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.translate import TranslationInterrupted, is_failure
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Transcript, clock

logger = logging.getLogger(__name__)


class Side(StrEnum):
    TRANSCRIPT = "transcript"
    TRANSLATION = "translation"


@dataclass(frozen=True)
class Conversion:
    transcript: Transcript
    written: tuple[Path, ...]
    # False if a translation is missing, or a partial transcript went where nothing marks it.
    is_complete: bool

    def to_dict(self) -> dict[str, Any]:
        return self.transcript.to_dict()


@command_scope()
def convert(
    transcript: str | PathLike[str],
    *,
    formats: str | Iterable[str] | None = None,
    output: Paths = None,
    output_dir: str | PathLike[str] | None = None,
    audio: str | PathLike[str] | None = None,
    translate_to: str | None = None,
    translator: str | PathLike[str] | None = None,
    model: Model = LIVE_MODEL,
    only: str | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
) -> Conversion:
    """Write a transcript's JSON file in other formats, with a translation if one is asked for.

    `audio` is the recording, if it has moved. `only` is "transcript" or "translation".
    """
    path, destination = Path(transcript), Destination.of(formats, output, output_dir)
    result = load(path)
    result = replace(result, audio=Path(audio) if audio else result.audio)
    recording = result.audio if result.audio and result.audio.exists() else None
    targets = destination.free_targets(
        name_of(path), recording, overwrite, is_partial=result.partial
    )
    if only not in (None, *Side):
        raise UsageError(f"{only!r} is not one of {', '.join(Side)}")
    if only == Side.TRANSLATION and not (result.translated_to or translate_to):
        raise UsageError(f"{path}: holds no translation; --translate-to makes one")

    transcriber = Transcriber(
        model, on_progress=on_progress, translate_to=translate_to, translator=translator
    )
    has_translator, interrupt = transcriber.try_translator(), None
    for stage in transcriber.stages:
        try:
            result = stage(
                result, AudioFile.open(recording, track=result.track) if recording else None
            )
        except TranslationInterrupted as error:
            result, interrupt = error.transcript, error
    failures = [*filter(is_failure, result.notices)] if transcriber.stages else []
    for notice in failures:
        logger.warning("%s: %s-%s %s", path, clock(notice.start), clock(notice.end), notice.message)
    if only:
        result = (translation_only if only == Side.TRANSLATION else without_translation)(result)

    written = write_transcript(result, targets)
    if interrupt:
        raise TranslationInterrupted(result)
    if result.partial:
        logger.warning("%s: the transcript is partial", path)
    is_marked = not result.partial or destination.marks_partial(targets)
    return Conversion(result, tuple(written), has_translator and is_marked and not failures)
