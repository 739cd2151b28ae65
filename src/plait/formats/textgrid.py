"""Praat's TextGrid, in its long text form."""

from pathlib import Path

from praatio.utilities.textgrid_io import getTextgridAsStr

from plait.formats.tiers import tiers
from plait.types.transcript import Transcript


def render(transcript: Transcript, folder: Path) -> str:
    by_name = tiers(transcript)
    last = max((tier[-1].end for tier in by_name.values() if tier), default=1)
    extent = {"xmin": 0.0, "xmax": max(transcript.duration, last / 1000)}
    grid = extent | {
        "tiers": [
            extent
            | {
                "class": "IntervalTier",
                "name": name,
                "entries": [(start / 1000, end / 1000, label) for start, end, label in tier],
            }
            for name, tier in by_name.items()
        ]
    }
    return str(getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True))
