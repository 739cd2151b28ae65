"""SubRip subtitles."""

import regex

from plait.formats.cues import cues, timestamp
from plait.formats.settings import SubtitleLimits
from plait.types.transcript import Transcript


def render(transcript: Transcript, limits: SubtitleLimits) -> str:
    return "".join(
        f"{number}\n{timestamp(cue.start, ',')} --> {timestamp(cue.end, ',')}\n"
        + "".join(f"{_defuse(line)}\n" for line in cue.lines)
        + "\n"
        for number, cue in enumerate(cues(transcript, limits), start=1)
    )


def _defuse(line: str) -> str:
    """SubRip has no escapes. An invisible joiner keeps players from seeing tags and arrows."""
    return regex.sub(r"[<{\\](?=\S)|--(?=>)", "\\g<0>\u200d", line)
