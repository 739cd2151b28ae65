"""The names in NIST's formats, whose fields are separated by spaces and cannot be quoted."""

import re

from plait.types.transcript import Transcript

UNKNOWN_SPEAKER = "unknown"


def recording_name(transcript: Transcript) -> str:
    return _field(transcript.audio.stem if transcript.audio else "audio")


def speaker_fields(transcript: Transcript) -> dict[str | None, str]:
    """A field for each voice. Voices that differ, such as `Bo Li` and `Bo_Li`, still do."""
    fields: dict[str | None, str] = {}
    for voice in dict.fromkeys(segment.voice for segment in transcript.segments):
        field = _field(voice or UNKNOWN_SPEAKER).replace('"', "'")  # pyannote reads it as a quote
        while field in fields.values():
            field += "_"
        fields[voice] = field
    return fields


def _field(name: str) -> str:
    return re.sub(r"[\s;]+", "_", name)  # a semicolon starts a comment
