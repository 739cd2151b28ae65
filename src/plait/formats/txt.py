"""Plain text, a segment a line."""

from pathlib import Path

from plait.transcript import Segment, Transcript


def render(transcript: Transcript, folder: Path) -> str:
    return "".join(f"{line(segment)}\n" for segment in transcript.segments)


def line(segment: Segment) -> str:
    return f"{segment.voice}: {segment.text}" if segment.voice else segment.text
