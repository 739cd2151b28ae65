"""NIST's Rich Transcription Time Marked format: who spoke when, a turn a line."""

from pathlib import Path

from plait.formats.nist import recording_name, speaker_fields
from plait.types.transcript import Transcript
from plait.types.turns import speaker_turns


def render(transcript: Transcript, folder: Path) -> str:
    recording, speakers = recording_name(transcript), speaker_fields(transcript)
    turns = ((turn[0], max(segment.end for segment in turn)) for turn in speaker_turns(transcript))
    return "".join(
        f"SPEAKER {recording} {first.channel or 1} {first.start:.3f} "
        f"{end - first.start:.3f} <NA> <NA> {speakers[first.voice]} <NA> <NA>\n"
        for first, end in turns
        if end > first.start
    )
