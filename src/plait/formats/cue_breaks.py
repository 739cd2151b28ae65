"""Divide a passage and its translation among subtitle cues, by dynamic programming."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from plait.formats.cue_lines import LineBreaker
from plait.formats.cue_tokens import INSIDE_PHRASE, Token
from plait.formats.settings import SubtitleLimits
from plait.types.spacing import join_sentences

MIN_SECONDS = 1.0
MAX_PAUSE = 1.5  # seconds of silence that a cue may span
_CUE_COST = 2.0
_CRAMPED_COST = 6.0  # of a cue that the next one follows too soon for it to be read


class Sentence(NamedTuple):
    speech: list[Token]
    translation: list[Token]


class CueText(NamedTuple):
    """The lines of a cue, and the time in which they are spoken."""

    start: float
    end: float
    speech: list[str]
    translation: list[str]


class CueBreaker:
    """Breaks sentences of one voice. `until` is the time at which other speech follows them."""

    def __init__(self, sentences: Sequence[Sentence], until: float, limits: SubtitleLimits) -> None:
        self._tokens = _joined([sentence.speech for sentence in sentences])
        translated = _joined([sentence.translation for sentence in sentences])
        below = limits.max_lines // 2 if translated else 0
        self._speech = LineBreaker(self._tokens, limits.max_lines - below)
        self._translation = LineBreaker(translated, max(below, 1))
        self._starts = [*(token.start for token in self._tokens), until]
        self._max_seconds = limits.max_cue_seconds
        # For each boundary in the speech, the one in the translation that goes with it.
        self._counterparts = [0]
        for sentence in sentences:
            done = self._counterparts[-1]
            self._counterparts += [done + index for index in _proportional_bounds(sentence)]

    def cues(self) -> Iterator[CueText]:
        for start, end in pairwise(self._bounds()):
            translation = self._translation.lines(*self._translated(start, end))
            times = self._starts[start], self._tokens[end - 1].end
            cue = CueText(*times, self._speech.lines(start, end), translation)
            yield from _continued(cue, self._translation.max_lines, self._starts[end])

    def _translated(self, start: int, end: int) -> tuple[int, int]:
        return self._counterparts[start], self._counterparts[end]

    def _bounds(self) -> list[int]:
        count, earliest = len(self._tokens), self._earliest_starts()
        if earliest[count] == 0 and self._layout_cost(0, count) <= _CUE_COST:
            return [0, count]  # a second cue would cost more than it could save
        # The least cost of the tokens before each boundary, and the start of their last cue.
        costs, last_starts = [0.0], [0]
        for end in range(1, count + 1):
            cost, start = self._cheapest(earliest[end], end, costs)
            below = self._translation.break_costs[self._counterparts[end]]
            costs.append(cost + _CUE_COST + 2 * self._speech.break_costs[end] + below)
            last_starts.append(start)
        bounds = [count]
        while bounds[-1]:
            bounds.append(last_starts[bounds[-1]])
        return bounds[::-1]

    def _cheapest(self, earliest: int, end: int, costs: Sequence[float]) -> tuple[float, int]:
        """The best cue that ends here. Most starts are ruled out before their lines are broken."""
        best = math.inf, end - 1
        for start in sorted(range(earliest, end), key=costs.__getitem__):
            if (cost := costs[start]) >= best[0]:
                break
            cost += 2 * max(0.0, MIN_SECONDS - (self._tokens[end - 1].end - self._starts[start]))
            cost += _CRAMPED_COST * (self._starts[end] - self._starts[start] < MIN_SECONDS)
            if cost < best[0]:
                best = min(best, (cost + self._layout_cost(start, end), start))
        return best

    def _layout_cost(self, start: int, end: int) -> float:
        cost = self._speech.layout(start, end)[0]
        if self._translation.tokens:
            below = self._translation.layout(*self._translated(start, end))[0]
            cost += min(below, INSIDE_PHRASE)  # one phrase's share may be more than fits
        return cost

    def _earliest_starts(self) -> list[int]:
        """For each end, the start of the longest cue within the limits, or of its one token.

        A phrase is not broken to make room for its translation.
        """
        tokens, counterparts = self._tokens, self._counterparts
        reach, reach_below = self._speech.reach[-1], self._translation.reach[-1]
        earliest, start, phrase_start = [0], 0, 0
        for last, token in enumerate(tokens):
            if last and token.start - tokens[last - 1].end > MAX_PAUSE:
                start = last
            if token.break_cost < INSIDE_PHRASE:
                phrase_start = last
            while start < last and (
                reach[start] <= last
                or token.end - tokens[start].start > self._max_seconds
                or (
                    start < phrase_start
                    and reach_below[counterparts[start]] < counterparts[last + 1]
                )
            ):
                start += 1
            earliest.append(start)
        return earliest


def _joined(sentences: Sequence[list[Token]]) -> list[Token]:
    tokens: list[Token] = []
    for first, *rest in filter(None, sentences):
        if tokens and not join_sentences([tokens[-1].text, ""]).endswith(" "):
            first = first._replace(space="")
        tokens += (first, *rest)
    return tokens


def _proportional_bounds(sentence: Sentence) -> list[int]:
    """After each spoken token, how many of the translation's make the same share of its text."""
    speech, translation = sentence
    if not translation:
        return [0] * len(speech)
    spoken = list(accumulate(token.length for token in speech))
    translated = [0, *accumulate(token.length for token in translation)]
    bounds = [i for i, token in enumerate(translation) if token.break_cost < INSIDE_PHRASE]
    bounds.append(len(translation))
    middles = [(translated[a] + translated[b]) / 2 / translated[-1] for a, b in pairwise(bounds)]
    return [bounds[bisect_left(middles, length / spoken[-1])] for length in spoken]


def _continued(cue: CueText, max_lines: int, until: float) -> Iterator[CueText]:
    """Where one phrase's share of the translation does not fit, further cues hold the rest."""
    count = math.ceil(len(cue.translation) / max_lines)
    if count <= 1:
        yield cue
        return
    step = (max(cue.end, min(until, cue.start + count * MIN_SECONDS)) - cue.start) / count
    for index in range(count):
        start, lines = cue.start + index * step, cue.translation[index * max_lines :][:max_lines]
        yield CueText(start, start + step, [] if index else cue.speech, lines)
