"""Give untimed words their times: by their lengths, or as forced alignment found them."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import accumulate, groupby, pairwise
from typing import Any

import regex

from plait.formats.readers.drafts import UntimedWord
from plait.types.transcript import Word

_MIN_SECONDS = 0.1  # of a word that is put between two others with no pause
_HAN = regex.compile(r"\p{Han}")

Stretch = tuple[float, float]  # seconds


def spoken_length(text: str) -> int:
    """In letters. A Han character takes about as long to say as three."""
    return sum(map(str.isalpha, text)) + 2 * len(_HAN.findall(text))


def with_times(words: Sequence[Word], aligned: Sequence[Stretch] | None = None) -> list[Word]:
    """Time each run of untimed words as `aligned`, which has a stretch for every word.

    Without that they share the run's time. The other words stay where they are, unless they have
    left a run less than half of the time that it needs. The segment never grows, so it meets no
    other.
    """
    proposed, timed = aligned or list(_shared(words)), list(words)
    for first, last in _runs(words):
        start, end = proposed[first][0], proposed[last - 1][1]
        before = timed[first - 1] if first else None
        after = timed[last] if last < len(timed) else None
        floor = before.end if before else words[0].start
        ceiling = max(floor, after.start if after else words[-1].end)
        needed = end - start if aligned else _MIN_SECONDS * (last - first)
        if 2 * (ceiling - floor) < needed:
            earliest = _middle(before) if before else floor
            latest = _middle(after) if after else ceiling
            floor = max(earliest, min(floor, start, latest - needed))
            ceiling = min(latest, max(ceiling, end, floor + needed))
        inside = max(start, floor), min(end, ceiling)
        if 2 * (inside[1] - inside[0]) < min(end - start, ceiling - floor):
            inside = floor, ceiling
        for index, times in enumerate(_scaled(proposed[first:last], inside), first):
            timed[index] = _timed(words[index], times)
        if before:
            timed[first - 1] = replace(before, end=min(before.end, timed[first].start))
        if after:
            start = min(max(after.start, timed[last - 1].end), after.end)
            timed[last] = replace(after, start=start)
    return timed


def _runs(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    last = 0
    for is_untimed, run in groupby(words, lambda word: isinstance(word, UntimedWord)):
        first, last = last, last + len(list(run))
        if is_untimed:
            yield first, last


def _shared(words: Sequence[Word]) -> Iterator[Stretch]:
    """Words that have the same stretch divide it by their lengths."""
    for (start, end), group in groupby(words, lambda word: (word.start, word.end)):
        lengths = [spoken_length(word.text) + 1 for word in group]
        if start == end:
            half = _MIN_SECONDS * len(lengths) / 2
            start, end = max(0.0, start - half), end + half
        yield from _scaled(list(pairwise(accumulate(lengths, initial=0))), (start, end))


def _scaled(stretches: Sequence[Stretch], whole: Stretch) -> Iterator[Stretch]:
    origin, length = stretches[0][0], stretches[-1][1] - stretches[0][0]
    scale = (whole[1] - whole[0]) / length if length > 0 else 0.0
    for start, end in stretches:
        yield whole[0] + (start - origin) * scale, whole[0] + (end - origin) * scale


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2


def _timed(word: Word, times: Stretch) -> Word:
    values: dict[str, Any] = {field.name: getattr(word, field.name) for field in fields(word)}
    start, end = (round(max(0.0, time), 3) for time in times)
    return replace(Word(**values), start=start, end=max(start, end))
