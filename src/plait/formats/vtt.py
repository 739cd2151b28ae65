"""WebVTT subtitles. A speaker's name is in a voice span."""

from html import escape

from plait.formats.cues import Cue, cues, timestamp
from plait.formats.settings import SubtitleLimits
from plait.types.transcript import Transcript


def render(transcript: Transcript, limits: SubtitleLimits) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{timestamp(cue.start, '.')} --> {timestamp(cue.end, '.')}\n{_payload(cue)}\n\n"
        for cue in cues(transcript, limits, label_speakers=False)
    )


def _payload(cue: Cue) -> str:
    text = escape("\n".join(cue.lines), quote=False)
    if not cue.speaker:
        return text
    return f"<v {escape(' '.join(cue.speaker.split()), quote=False)}>{text}</v>"
