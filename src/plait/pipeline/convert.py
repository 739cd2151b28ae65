"""Read a transcript with its corrections, change it as asked, and write it in any format.

What needs a model, a tagger or the audio is imported only when it is asked for.
"""

import dataclasses
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plait.errors import UsageError
from plait.files import command_scope
from plait.formats.readers.drafts import has_untimed
from plait.formats.settings import SubtitleLimits
from plait.formats.translated import translation_only, without_translation
from plait.options import LIVE_MODEL, RUNTIME, SPEAKERS, TRANSLATION, Options
from plait.pipeline.outputs import Destination, Paths, name_of, write_transcript
from plait.pipeline.reading import ReadSettings, read_untimed, with_shared_times
from plait.settings import settings_of, takes_settings, validated
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Transcript

if TYPE_CHECKING:
    from plait.pipeline.glossary import Glossary
    from plait.pipeline.loading import Model

logger = logging.getLogger(__name__)

OPTIONS = ("languages", *SPEAKERS, *TRANSLATION, *RUNTIME)  # those of a transcription that apply
_OTHER_OPTIONS = [field.name for field in settings_of(Options, OPTIONS)]


class Side(StrEnum):
    TRANSCRIPT = "transcript"
    TRANSLATION = "translation"


@dataclass(frozen=True)
class Conversion:
    transcript: Transcript
    written: tuple[Path, ...]
    # False if a step with a model failed, or a partial transcript went where nothing marks it.
    is_complete: bool

    def to_dict(self) -> dict[str, Any]:
        return self.transcript.to_dict()


@takes_settings(SubtitleLimits)
@takes_settings(Options, without=_OTHER_OPTIONS)
@command_scope()
def convert(
    transcript: str | PathLike[str],
    *,
    formats: str | Iterable[str] | None = None,
    output: Paths = None,
    output_dir: str | PathLike[str] | None = None,
    audio: str | PathLike[str] | None = None,
    tier: str | Iterable[str] | None = None,
    corrected_in: str | None = None,
    align: bool = True,
    replace: str | PathLike[str] | None = None,
    model: "Model" = LIVE_MODEL,
    only: str | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Conversion:
    """Write plait's JSON, or an ELAN, Praat, SRT or VTT file, in other formats.

    audio: The recording, if the file does not link to it.
    tier: The ELAN or Praat tiers that hold the speech, where that is not clear.
    corrected_in: The copy of the text to read where they differ: words, segments or text.
    align: Time the words that a person typed by the audio, if it is there.
    replace: A glossary's file, of wrong and right spellings.
    model: The recognizer that aligns, and that translates to English.
    only: Write only the "transcript" or the "translation".
    """
    path, limits = Path(transcript), SubtitleLimits.taken_from(settings)
    destination = Destination.of(formats, output, output_dir, limits)
    options = validated(Options, settings, _OTHER_OPTIONS) if settings else Options()
    if only not in (None, *Side):
        raise UsageError(f"{only!r} is not one of {', '.join(Side)}")
    glossary = _glossary(Path(replace)) if replace else None
    result = read_untimed(path, options.language_tags, ReadSettings.of(tier, corrected_in))
    result = dataclasses.replace(result, audio=Path(audio)) if audio else result
    recording = result.audio if result.audio and result.audio.exists() else None
    targets = destination.free_targets(
        name_of(path), recording, overwrite, is_partial=result.partial
    )
    if only == Side.TRANSLATION and not (result.translated_to or options.translate_to):
        raise UsageError(f"{path}: holds no translation; --translate-to makes one")

    needs_alignment = bool(align and recording) and has_untimed(result.words)
    reviser = None
    if needs_alignment or any(getattr(options, name) for name in (*SPEAKERS, *TRANSLATION)):
        from plait.pipeline.revising import Reviser

        reviser = Reviser(path, recording, model, options, on_progress)
    result = with_shared_times(reviser.aligned(result) if reviser and needs_alignment else result)
    result = glossary.applied_to(result, options.language_tags) if glossary else result
    if options.scripts:
        from plait.pipeline.scripts import in_scripts

        result = in_scripts(result, options.scripts)
    result = reviser.through_stages(result) if reviser else result
    if only:
        result = (translation_only if only == Side.TRANSLATION else without_translation)(result)

    written = write_transcript(result, targets, limits=limits)
    if reviser:
        reviser.raise_if_interrupted(result)
    if result.partial:
        logger.warning("%s: the transcript is partial", path)
    is_marked = not result.partial or destination.marks_partial(targets)
    return Conversion(result, tuple(written), is_marked and not (reviser and reviser.has_failed))


def _glossary(path: Path) -> "Glossary":
    from plait.pipeline.glossary import Glossary

    return Glossary.load(path)
