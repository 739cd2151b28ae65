"""NIST's Rich Transcription Time Marked format: who spoke when, a turn a line."""

import math
from pathlib import Path

from plait.formats.nist import recording_name, speaker_fields
from plait.types.transcript import Segment, Transcript

_MAX_PAUSE = 1.5  # seconds; those who annotate a conversation let a turn run through its pauses


def render(transcript: Transcript, folder: Path) -> str:
    recording, speakers = recording_name(transcript), speaker_fields(transcript)
    return "".join(
        f"SPEAKER {recording} {first.channel or 1} {first.start:.3f} "
        f"{end - first.start:.3f} <NA> <NA> {speakers[first.voice]} <NA> <NA>\n"
        for first, end in _turns(transcript)
        if end > first.start
    )


def _turns(transcript: Transcript) -> list[tuple[Segment, float]]:
    """The first segment of each turn, and its end. Segments without a speaker are not joined."""
    turns: list[tuple[Segment, float]] = []
    for segment in sorted(transcript.segments, key=lambda segment: segment.start):
        first, end = turns[-1] if turns else (segment, -math.inf)
        is_same = (first.voice, first.channel) == (segment.voice, segment.channel)
        if segment.voice and is_same and segment.start - end < _MAX_PAUSE:
            turns[-1] = first, max(end, segment.end)
        else:
            turns.append((segment, segment.end))
    return turns
