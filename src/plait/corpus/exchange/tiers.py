"""The annotation tiers of ELAN's and Praat's files."""

from collections.abc import Sequence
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
    parent: str = ""  # the name of the tier that it depends on
    language: str = ""  # as the file names it

    @property
    def speaker(self) -> str:
        return self.participant or self.name.partition("@")[2] or self.name

    def matches(self, patterns: tuple[str, ...]) -> bool:
        name = folded(self.name)
        return any(
            name == pattern or fnmatchcase(name, pattern) for pattern in map(folded, patterns)
        )


def matching(tiers: Sequence[Tier], patterns: tuple[str, ...]) -> list[Tier]:
    chosen = [tier for tier in tiers if tier.matches(patterns)]
    if patterns and not chosen:
        raise ValueError(f"has no tier {' or '.join(patterns)}; its tiers are {names_of(tiers)}")
    return chosen


def names_of(tiers: Sequence[Tier]) -> str:
    return ", ".join(repr(tier.name) for tier in tiers if tier.intervals) or "none"


def unclear_speech(tiers: Sequence[Tier]) -> ValueError:
    return ValueError(f"say with --tier which of its tiers hold the speech: {names_of(tiers)}")


@dataclass(frozen=True)
class Annotated:
    tiers: list[Tier]
    media: list[Path] = field(default_factory=list)  # where the recording may be, likeliest first
    offset: float = 0.0  # of the annotations' time in the recording
    duration: float = 0.0  # of the recording, if the file gives it
    checksum: str = ""  # of the text, if plait wrote the file
