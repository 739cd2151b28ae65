"""A transcript with speakers in the shapes of OpenAI's `diarized_json`."""

from collections.abc import Iterator
from itertools import chain, product
from string import ascii_uppercase
from typing import Any

from plait.pipeline.longform import Transcription
from plait.pipeline.speakers import speakers_of
from plait.server import openai_shapes
from plait.server.events import Event
from plait.types.transcript import Transcript

_LETTERS = [*chain(ascii_uppercase, map("".join, product(ascii_uppercase, repeat=2)))]
_UNKNOWN = "unknown"  # the speakers could not be found, and a notice says why


def diarized(transcript: Transcript, names: tuple[str, ...]) -> dict[str, Any]:
    """Speakers keep any of the `names` that they were given. The others get letters."""
    details = {"task": "transcribe", "duration": transcript.duration}
    return openai_shapes.brief(transcript) | details | {"segments": _segments(transcript, names)}


def streamed(run: Transcription, names: tuple[str, ...]) -> Iterator[Event | None]:
    """A speaker is known only from the whole recording, so until its end there are no events."""
    yield from (None for _ in run)
    transcript = run.finish()
    deltas = openai_shapes.deltas(transcript.segments, has_logprobs=False)
    for delta, segment in zip(deltas, _segments(transcript, names), strict=True):
        yield delta | {"segment_id": segment["id"]}
        yield segment
    yield openai_shapes.done(transcript, has_logprobs=False)


def _segments(transcript: Transcript, names: tuple[str, ...]) -> list[dict[str, Any]]:
    letters = (letter for letter in _LETTERS if letter not in names)
    labels = {name: name if name in names else next(letters) for name in speakers_of(transcript)}
    return [
        {
            "type": "transcript.text.segment",
            "id": f"seg_{index}",
            "start": segment.start,
            "end": segment.end,
            "text": segment.text,
            "speaker": labels.get(segment.speaker or "", _UNKNOWN),
            "languages": openai_shapes.languages(segment.words),
        }
        for index, segment in enumerate(transcript.segments)
    ]
