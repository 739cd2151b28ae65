"""The annotation tiers that Praat and ELAN files share.

Both programs reject intervals that overlap or have no length, as edited times may.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from plait.errors import FileError
from plait.types.transcript import Segment, Transcript, Word


class TierEntry(NamedTuple):
    start: int  # milliseconds
    end: int
    label: str


def tiers(transcript: Transcript) -> dict[str, list[TierEntry]]:
    """Tiers of segments, words, the words' languages and any translation, for each voice."""
    by_name = {}
    for voice in dict.fromkeys(segment.voice for segment in transcript.segments) or [None]:
        spoken = [segment for segment in transcript.segments if segment.voice == voice]
        for number, segments in enumerate(_layers(spoken), start=1):
            words = [word for segment in segments for word in segment.words]
            suffix = (f"-{number}" if number > 1 else "") + (f"@{voice}" if voice else "")
            by_name[f"segments{suffix}"] = _tier((s.start, s.end, s.text) for s in segments)
            by_name[f"words{suffix}"] = _tier((w.start, w.end, w.text) for w in words)
            by_name[f"languages{suffix}"] = _tier((w.start, w.end, w.language) for w in words)
            if translated := [(s.start, s.end, s.translation) for s in segments if s.translation]:
                by_name[f"translation{suffix}"] = _tier(translated)
    return by_name


def _layers(segments: Sequence[Segment]) -> list[list[Segment]]:
    """A segment that starts before the last word of another goes to a further set of tiers."""
    layers: list[list[Segment]] = [[]]
    for segment in sorted(segments, key=lambda segment: segment.start):
        _check_order(segment.words)
        fitting = (row for row in layers if not row or row[-1].words[-1].start <= segment.start)
        if (layer := next(fitting, None)) is None:
            layers.append(layer := [])
        layer.append(segment)
    return layers


def _check_order(words: Sequence[Word]) -> None:
    for word, following in pairwise(words):
        if following.start < word.start:
            raise FileError(
                f"the word {following.text!r} starts at {following.start} s, before "
                f"{word.text!r} at {word.start} s; correct one of those times"
            )


def _tier(stretches: Iterable[tuple[float, float, str]]) -> list[TierEntry]:
    """An interval that runs into the next one ends where that starts."""
    intervals: list[TierEntry] = []
    for start, end, label in stretches:
        first = round(start * 1000)
        if intervals:
            last = intervals[-1]
            first = max(first, last.start + 1)
            intervals[-1] = last._replace(end=min(last.end, first))
        intervals.append(TierEntry(first, max(round(end * 1000), first + 1), label))
    return intervals
