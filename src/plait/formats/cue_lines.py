"""Break a run of tokens into balanced subtitle lines."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from plait.formats.cue_tokens import INSIDE_PHRASE, Token

_FURTHER_LINE_COST = 0.3

Layout = tuple[float, tuple[int, ...]]  # its cost, and the indices of the tokens that bound lines
_NO_LAYOUT: Layout = math.inf, ()


class LineBreaker:
    """Lays out any stretch of the tokens, from `start` up to `end`, on at most `max_lines`."""

    def __init__(self, tokens: Sequence[Token], max_lines: int) -> None:
        self.tokens, self.max_lines = tokens, max_lines
        self.break_costs = [0.0, *(token.break_cost for token in tokens[1:]), 0.0]
        self.offsets = [0, *accumulate(len(token.space) + token.length for token in tokens)]
        self._line_lengths = [token.line_length for token in tokens]
        self._line_ends = self._longest_lines()
        self._layouts: dict[tuple[int, int, int], Layout] = {}
        # For one line, two lines and so on: from each start, the end of the most that they hold.
        self.reach = [self._line_ends]
        for _ in range(max_lines - 1):
            self.reach.append([self._line_ends[end] for end in self.reach[-1]])

    def layout(self, start: int, end: int, lines: int = 0) -> Layout:
        """The cheapest lines, by their number, their balance and their breaks.

        The cost is infinite if the tokens do not fit.
        """
        if end <= self._line_ends[start]:
            return 0.0, (start, end)
        if (lines := lines or self.max_lines) == 1:
            return _NO_LAYOUT
        if (key := (start, end, lines)) not in self._layouts:
            self._layouts[key] = self._cheapest_layout(*key)
        return self._layouts[key]

    def lines(self, start: int, end: int) -> list[str]:
        """Tokens that do not fit get as many lines as they need."""
        bounds = self.layout(start, end)[1] or self._greedy_bounds(start, end)
        return [self._text(first, last) for first, last in pairwise(bounds) if first < last]

    def _cheapest_layout(self, start: int, end: int, lines: int) -> Layout:
        best, reach = _NO_LAYOUT, self.reach[lines - 2]
        for middle in range(self._line_ends[start], start, -1):
            if reach[middle] < end:  # nor will the rest fit after a shorter first line
                break
            cost = _FURTHER_LINE_COST + self.break_costs[middle] / 2
            if cost < best[0]:
                rest, bounds = self.layout(middle, end, lines - 1)
                cost += rest + abs(self._fill(start, middle) - self._fill(middle, bounds[1]))
                best = min(best, (cost, (start, *bounds)))
        return best

    def _greedy_bounds(self, start: int, end: int) -> tuple[int, ...]:
        bounds = [start]
        while (first := bounds[-1]) < end:
            ends = range(min(self._line_ends[first], end), first, -1)
            bounds.append(next((i for i in ends if self.break_costs[i] < INSIDE_PHRASE), ends[0]))
        return tuple(bounds)

    def _longest_lines(self) -> list[int]:
        """For each start, the end of the longest line. Every token fits on a line alone."""
        ends, end, count = [], 0, len(self.tokens)
        for start in range(count):
            end = max(end, start + 1)
            while end < count and self._fill(start, end + 1) <= 1:
                end += 1
            ends.append(end)
        return [*ends, count]

    def _fill(self, start: int, end: int) -> float:
        """The share of a line that the tokens take."""
        length = self.offsets[end] - self.offsets[start] - len(self.tokens[start].space)
        return length / min(self._line_lengths[start:end])

    def _text(self, start: int, end: int) -> str:
        first, *rest = self.tokens[start:end]
        return (first.text + "".join([token.space + token.text for token in rest])).strip()
