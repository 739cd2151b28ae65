"""The annotation tiers of ELAN's and Praat's files."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from plait.types.utterance import folded


class Interval(NamedTuple):
    start: float
    end: float
    text: str
    is_timed: bool = True  # or else it is one of several in this interval, as a sentence's words


@dataclass(frozen=True)
class Tier:
    name: str
    participant: str
    intervals: list[Interval]  # those that have text, in order
    unplaced: int = 0  # annotations that have text, but no interval at all

    @property
    def speaker(self) -> str:
        return self.participant or self.name.partition("@")[2] or self.name

    def matches(self, patterns: tuple[str, ...]) -> bool:
        name = folded(self.name)
        return any(
            name == pattern or fnmatchcase(name, pattern) for pattern in map(folded, patterns)
        )


@dataclass(frozen=True)
class Annotated:
    tiers: list[Tier]
    media: list[Path] = field(default_factory=list)  # where the recording may be, likeliest first
    offset: float = 0.0  # of the annotations' time in the recording
