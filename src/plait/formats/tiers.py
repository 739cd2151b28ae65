"""The annotation tiers that Praat and ELAN files share.

Both programs reject intervals that overlap or have no length, as edited times may.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from plait.errors import FileError
from plait.types.transcript import Segment, Transcript, Word

TierEntry = tuple[int, int, str]  # the start and end in milliseconds, and the label


class Tier(NamedTuple):
    kind: str  # segments, words, languages or translation
    suffix: str  # which the tiers that describe the same segments share
    voice: str | None
    entries: list[TierEntry]

    @property
    def name(self) -> str:
        return self.kind + self.suffix


def tiers(transcript: Transcript) -> Iterator[Tier]:
    """Tiers of segments, words, the words' languages and any translation, for each voice."""
    by_voice: dict[str | None, list[Segment]] = {} if transcript.segments else {None: []}
    for segment in transcript.segments:
        by_voice.setdefault(segment.voice, []).append(segment)
    for voice, spoken in by_voice.items():
        for number, segments in enumerate(_layers(spoken), start=1):
            suffix = (f"-{number}" if number > 1 else "") + (f"@{voice}" if voice else "")
            for kind, entries in _entries(segments).items():
                yield Tier(kind, suffix, voice, entries)


def _entries(segments: Sequence[Segment]) -> dict[str, list[TierEntry]]:
    """A segment takes its times from its words' intervals, so that it always contains them."""
    words = [word for segment in segments for word in segment.words]
    starts, ends = _intervals(words)
    edges = pairwise(accumulate((len(segment.words) for segment in segments), initial=0))
    timed = [(starts[a], ends[b - 1], s) for (a, b), s in zip(edges, segments, strict=True)]
    entries = {
        "segments": [(start, end, segment.text) for start, end, segment in timed],
        "words": list(zip(starts, ends, (word.text for word in words), strict=True)),
        "languages": list(zip(starts, ends, (word.language for word in words), strict=True)),
    }
    if translated := [(start, end, s.translation) for start, end, s in timed if s.translation]:
        entries["translation"] = translated
    return entries


def _layers(segments: Sequence[Segment]) -> list[list[Segment]]:
    """A segment that starts before the last word of another goes to a further set of tiers."""
    layers: list[list[Segment]] = [[]]
    for segment in sorted((s for s in segments if s.words), key=lambda segment: segment.start):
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


def _intervals(words: Sequence[Word]) -> tuple[list[int], list[int]]:
    """The starts and the ends. A word that runs into the next one ends where that starts."""
    starts: list[int] = []
    ends: list[int] = []
    for word in words:
        start = round(word.start * 1000)
        if starts:
            start = max(start, starts[-1] + 1)
            ends[-1] = min(ends[-1], start)
        starts.append(start)
        ends.append(max(round(word.end * 1000), start + 1))
    return starts, ends
