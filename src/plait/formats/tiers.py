"""The annotation tiers that Praat and ELAN files share."""

from collections.abc import Iterable
from typing import NamedTuple

from plait.transcript import Transcript


class Interval(NamedTuple):
    start: int  # milliseconds
    end: int
    label: str


def tiers(transcript: Transcript) -> dict[str, list[Interval]]:
    """Tiers of segments, words, the words' languages and any translation, for each voice."""
    found = {}
    for voice in dict.fromkeys(segment.voice for segment in transcript.segments) or [None]:
        segments = [segment for segment in transcript.segments if segment.voice == voice]
        words = [word for segment in segments for word in segment.words]
        suffix = f"@{voice}" if voice else ""
        found[f"segments{suffix}"] = _tier((s.start, s.end, s.text) for s in segments)
        found[f"words{suffix}"] = _tier((w.start, w.end, w.text) for w in words)
        found[f"languages{suffix}"] = _tier((w.start, w.end, w.language) for w in words)
        if translated := [(s.start, s.end, s.translation) for s in segments if s.translation]:
            found[f"translation{suffix}"] = _tier(translated)
    return found


def _tier(stretches: Iterable[tuple[float, float, str]]) -> list[Interval]:
    """Both programs reject intervals that overlap or have no length, as edited times may."""
    intervals: list[Interval] = []
    for start, end, label in stretches:
        first = max(round(start * 1000), intervals[-1].end if intervals else 0)
        intervals.append(Interval(first, max(round(end * 1000), first + 1), label))
    return intervals
