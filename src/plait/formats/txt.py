"""Plain text, a segment a line."""

from collections.abc import Iterator
from pathlib import Path

from plait.types.transcript import Segment, Transcript

GLOSS_MARK = "  → "


def render(transcript: Transcript, folder: Path) -> str:
    return "".join(f"{line}\n" for segment in transcript.segments for line in _lines(segment))


def _lines(segment: Segment) -> Iterator[str]:
    yield f"{segment.voice}: {segment.text}" if segment.voice else segment.text
    if segment.gloss:
        yield GLOSS_MARK + segment.gloss
