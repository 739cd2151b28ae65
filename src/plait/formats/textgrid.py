"""Praat's TextGrid, in its long text form, with the spacing that Praat itself writes."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from plait.formats.tiers import TierEntry, tiers
from plait.types.transcript import Transcript


def render(transcript: Transcript, folder: Path) -> str:
    all_tiers = list(tiers(transcript))
    last = max((tier.entries[-1][1] for tier in all_tiers if tier.entries), default=1)
    duration = max(transcript.duration, last / 1000)
    number_of = cache(_number)  # every time is written at least four times
    pieces = [
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        f"xmin = 0 \nxmax = {_number(duration)} \n"
        f"tiers? <exists> \nsize = {len(all_tiers)} \nitem []: \n"
    ]
    for place, tier in enumerate(all_tiers, start=1):
        intervals = list(_with_gaps(tier.entries, duration))
        pieces.append(
            f'    item [{place}]:\n        class = "IntervalTier" \n'
            f"        name = {_string(tier.name)} \n"
            f"        xmin = 0 \n        xmax = {_number(duration)} \n"
            f"        intervals: size = {len(intervals)} \n"
        )
        pieces += (
            f"        intervals [{index}]:\n"
            f"            xmin = {number_of(start)} \n"
            f"            xmax = {number_of(end)} \n"
            f"            text = {_string(label)} \n"
            for index, (start, end, label) in enumerate(intervals, start=1)
        )
    return "".join(pieces)


def _with_gaps(entries: Sequence[TierEntry], duration: float) -> Iterator[tuple[float, float, str]]:
    """A tier covers the whole recording, so each gap is an empty interval. Times are seconds."""
    reached = 0
    for start, end, label in entries:
        if reached < start:
            yield reached / 1000, start / 1000, ""
        yield start / 1000, end / 1000, label
        reached = end
    if reached / 1000 < duration:
        yield reached / 1000, duration, ""


def _number(seconds: float) -> str:
    return str(seconds).removesuffix(".0")


def _string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
