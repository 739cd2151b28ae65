"""NIST's Rich Transcription Time Marked format: who spoke when, a segment a line."""

from pathlib import Path

from plait.formats.nist import recording_name, speaker_fields
from plait.types.transcript import Transcript


def render(transcript: Transcript, folder: Path) -> str:
    recording, speakers = recording_name(transcript), speaker_fields(transcript)
    return "".join(
        f"SPEAKER {recording} {segment.channel or 1} {segment.start:.3f} "
        f"{segment.end - segment.start:.3f} <NA> <NA> {speakers[segment.voice]} <NA> <NA>\n"
        for segment in sorted(transcript.segments, key=lambda segment: segment.start)
        if segment.end > segment.start
    )
