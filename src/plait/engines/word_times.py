"""Compare the times of words with the speech detector's regions, for any engine."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from plait.engines import Speech
from plait.text.tokens import scoring_tokens
from plait.types.transcript import Word

# All in seconds.
MIN_SKIP = 0.8  # of speech without words; less may be an error in their times
_MIN_WORD = 0.04
_REGION_SLACK = 0.08  # the speech detector is a little late, and misses soft endings


def skipped_stretches(
    words: Sequence[Word], speech: Speech, start: float, end: float, least: float = MIN_SKIP
) -> list[tuple[float, float]]:
    """Where `least` seconds of speech have no words, or only one that was stretched over them."""
    stretches = []
    for word in words:
        if speech.spoken_seconds(word.start, word.end) <= _slowest(word):
            stretches.append((start, min(word.start, end)))
            start = max(start, word.end)
    stretches.append((start, end))
    return [stretch for stretch in stretches if speech.spoken_seconds(*stretch) >= least]


def _slowest(word: Word) -> float:
    """The most seconds that saying it should take. Digits and Han are a syllable or more."""
    digits, han = (len(regex.findall(kind, word.text)) for kind in (r"\d", r"\p{Han}"))
    letters = sum(map(len, scoring_tokens(word.text)))
    return 0.6 + 0.07 * letters + 0.5 * digits + 0.15 * han


def within_speech(words: Sequence[Word], speech: Speech) -> list[Word]:
    """Pull words out of the pauses that the alignment gave them, and give each some length."""
    clipped = []
    for word in words:
        first, last = max(
            speech.regions, key=lambda region: min(word.end, region[1]) - max(word.start, region[0])
        )
        first, last = first - _REGION_SLACK, last + _REGION_SLACK
        start, end = min(max(word.start, first), last), max(min(word.end, last), first)
        clipped.append([start, end])
    # Lengthen forwards, then push back whatever that moved past the end.
    least = min(_MIN_WORD, speech.duration / (len(words) + 1))
    edge = 0.0
    for times in clipped:
        times[0] = max(times[0], edge)
        times[1] = edge = max(times[1], times[0] + least)
    edge = speech.duration
    for times in reversed(clipped):
        times[1] = min(times[1], edge)
        times[0] = edge = min(times[0], times[1] - least)
    return [replace(w, start=a, end=b) for w, (a, b) in zip(words, clipped, strict=True)]
