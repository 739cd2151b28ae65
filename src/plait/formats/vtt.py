"""WebVTT subtitles."""

from html import escape

from plait.formats.cues import cues, timestamp
from plait.formats.settings import SubtitleLimits
from plait.types.transcript import Transcript


def render(transcript: Transcript, limits: SubtitleLimits) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{timestamp(cue.start, '.')} --> {timestamp(cue.end, '.')}\n"
        + "".join(f"{escape(line, quote=False)}\n" for line in cue.lines)
        + "\n"
        for cue in cues(transcript)
    )
