"""Lay words out as subtitle cues that are fit to publish."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from plait.errors import LanguageError
from plait.formats.translated import spread
from plait.text.languages import Language, find_language
from plait.text.words import ends_clause, ends_sentence
from plait.types.spacing import UNSPACED
from plait.types.transcript import Segment, Transcript, Word, text_of

MAX_SECONDS = 7.0
_MIN_SECONDS = 1.0
_LINGER = 0.3  # a cue stays this long after its last word, if there is room
_MAX_PAUSE = 1.5  # seconds of silence that a cue may span
_CUE_COST = 2.0
_SECOND_LINE_COST = 0.3


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    lines: tuple[str, ...]
    voice: str | None


def cues(transcript: Transcript) -> list[Cue]:
    """Cues in order of time. Only those of different voices overlap."""
    laid_out: list[Cue] = []
    for segment in transcript.segments:
        is_new_voice = not laid_out or laid_out[-1].voice != segment.voice
        spoken = _lay_out(list(_pieces(segment, labelled=is_new_voice)), segment.voice)
        gloss = Segment(spread(segment, transcript.translated_to))
        laid_out += _with_gloss(spoken, list(_pieces(gloss, labelled=False)))
    laid_out.sort(key=lambda cue: cue.start)

    timed: list[Cue] = []
    next_starts: dict[str | None, float] = {}
    for cue in reversed(laid_out):
        wanted = min(max(cue.end + _LINGER, cue.start + _MIN_SECONDS), transcript.duration)
        if timed:
            wanted = min(wanted, timed[-1].start)
        latest = min(cue.start + MAX_SECONDS, next_starts.get(cue.voice, float("inf")))
        timed.append(replace(cue, end=min(max(cue.end, wanted), latest)))
        next_starts[cue.voice] = cue.start
    return timed[::-1]


def timestamp(seconds: float, decimal_mark: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return (
        f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal_mark}{milliseconds:03}"
    )


def _line_width(word: Word) -> int:
    # A mixed word, or one labelled by hand, may hold Han under another language's name.
    with suppress(LanguageError):
        code = "zh" if regex.search(f"[{UNSPACED}]", word.text) else word.language
        return find_language(code).line_width
    return Language.line_width


def _pieces(segment: Segment, *, labelled: bool) -> Iterator[Word]:
    """The words, with any that is longer than a line cut into pieces that share its time."""
    for word in segment.words:
        if labelled and segment.voice and word is segment.words[0]:
            word = replace(word, text=f"[{segment.speaker or segment.channel}] {word.text}")
        texts = regex.findall(rf"\X{{1,{_line_width(word)}}}", word.text)
        step = (word.end - word.start) / len(texts)
        for index, text in enumerate(texts):
            start = word.start + index * step
            yield replace(word, text=text, start=start, end=start + step)


def _lay_out(words: Sequence[Word], voice: str | None) -> list[Cue]:
    """Find the cheapest way to break the words into cues, by dynamic programming."""
    breaks = [0.0, *(_break_cost(*pair) for pair in pairwise(words)), 0.0]
    fills = _line_fills(words)
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]  # cost; the last cue's line bounds
    for end in range(1, len(words) + 1):
        options = []
        for start in range(end - 1, -1, -1):
            inner = words[start:end]
            layouts = list(_layouts(start, end, fills, breaks))
            if len(inner) > 1 and (
                not layouts
                or inner[-1].end - inner[0].start > MAX_SECONDS
                or inner[1].start - inner[0].end > _MAX_PAUSE
            ):
                break
            cost, bounds = min(layouts)
            fleeting = 2 * max(0.0, _MIN_SECONDS - (inner[-1].end - inner[0].start))
            options.append((best[start][0] + _CUE_COST + cost + fleeting + 2 * breaks[end], bounds))
        best.append(min(options))

    backwards = []
    end = len(words)
    while end:
        bounds = best[end][1]
        lines = tuple(text_of(words[a:b]) for a, b in pairwise(bounds))
        backwards.append(Cue(words[bounds[0]].start, words[end - 1].end, lines, voice))
        end = bounds[0]
    return backwards[::-1]


def _with_gloss(spoken: Sequence[Cue], gloss: Sequence[Word]) -> Iterator[Cue]:
    """Put each cue's share of the translation on lines of its own, below the transcript."""
    edges = [-math.inf, *(cue.start for cue in spoken[1:]), math.inf]
    for cue, (first, last) in zip(spoken, pairwise(edges), strict=True):
        words = [word for word in gloss if first <= (word.start + word.end) / 2 < last]
        fills, bounds = _line_fills(words), [0]
        while (start := bounds[-1]) < len(words):
            bounds.append(max(end for opening, end in fills if opening == start))
        lines = (text_of(words[a:b]) for a, b in pairwise(bounds))
        yield replace(cue, lines=(*cue.lines, *lines))


def _line_fills(words: Sequence[Word]) -> dict[tuple[int, int], float]:
    """For each run of words that fits on a line, the share of the line that it takes."""
    widths = [_line_width(word) for word in words]
    fills = {}
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            line = text_of(words[start:end])
            fill = len(regex.findall(r"\X", line)) / min(widths[start:end])
            if fill > 1:
                break
            fills[start, end] = fill
    return fills


def _layouts(
    start: int, end: int, fills: dict[tuple[int, int], float], breaks: Sequence[float]
) -> Iterator[tuple[float, tuple[int, ...]]]:
    if (start, end) in fills:
        yield 0.0, (start, end)
    for middle in range(start + 1, end):
        if (start, middle) in fills and (middle, end) in fills:
            imbalance = abs(fills[start, middle] - fills[middle, end])
            yield _SECOND_LINE_COST + imbalance + breaks[middle] / 2, (start, middle, end)


def _break_cost(before: Word, after: Word) -> float:
    """From 0 at the end of a sentence or a clear pause, to 1 at a space, and more at none."""
    if ends_sentence(before.text):
        return 0.0
    pause = max(0.0, after.start - before.end)
    cost = 0.3 if ends_clause(before.text) else 1.5 if after.attached else 1.0
    return max(0.0, cost - 2.5 * pause)
