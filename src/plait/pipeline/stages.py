"""The stages: the steps that need a whole recording's transcript, and perhaps its audio.

Segments are first cut chunk by chunk, in `step.py`, so that they can be streamed and resumed. A
stage may cut them again. It must then come before translation, which belongs to a segment.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from plait.audio.decode import Audio
from plait.options import AUTO, Options
from plait.pipeline.speakers import with_names, with_speakers
from plait.pipeline.translate import translated
from plait.types.transcript import Transcript

if TYPE_CHECKING:
    from plait.pipeline.transcriber import Transcriber

Stage = Callable[[Transcript, Audio | None], Transcript]


def _speakers(transcriber: "Transcriber") -> Stage | None:
    options = transcriber.options
    if not options.speakers:
        return None
    count = None if options.speakers == AUTO else int(options.speakers)
    return partial(
        with_speakers, count=count, threads=options.threads, on_progress=transcriber.on_progress
    )


def _names(transcriber: "Transcriber") -> Stage | None:
    names = transcriber.options.speaker_names
    return (lambda transcript, audio: with_names(transcript, names)) if names else None


def _translation(transcriber: "Transcriber") -> Stage | None:
    if not transcriber.translator:
        return None
    return partial(
        translated, translator=transcriber.translator, on_progress=transcriber.on_progress
    )


# In the order in which they run, by the option that asks for each. One that is not wanted is None.
STAGES: dict[str, Callable[["Transcriber"], Stage | None]] = {
    "speakers": _speakers,
    "speaker_names": _names,
    "translate_to": _translation,
}


def stage_options(options: Options) -> list[str]:
    """The options that ask for a stage. With any, a streamed segment is not yet final."""
    return [name for name in STAGES if getattr(options, name)]
