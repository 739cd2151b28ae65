"""Tune decoding weights on a development set, by grid search or coordinate descent."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

_Candidate = TypeVar("_Candidate")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Trial(Generic[_Candidate, _Result]):
    candidate: _Candidate
    result: _Result
    cost: float


class Tuner(Generic[_Candidate, _Result]):
    """Try candidates and keep the one of the lowest cost. Of equals, the earliest stays.

    `decode` runs the development set with a candidate, and `cost` counts the errors of its result.
    No trial starts after `deadline`, on the monotonic clock, once there is a best one.
    """

    def __init__(
        self,
        decode: Callable[[_Candidate], _Result],
        cost: Callable[[_Result], float],
        deadline: float = math.inf,
    ) -> None:
        self._decode, self._cost, self._deadline = decode, cost, deadline
        self._best: Trial[_Candidate, _Result] | None = None

    @property
    def best(self) -> Trial[_Candidate, _Result]:
        if not self._best:
            raise ValueError("no candidate has been tried")
        return self._best

    def attempt(self, candidate: _Candidate) -> bool:
        """Try one candidate, even after the deadline. Return whether it is the new best."""
        return self._keep(self._trial(candidate))

    def grid_search(
        self, candidates: Iterable[_Candidate], map: Callable[..., Iterable[Any]] = map
    ) -> Trial[_Candidate, _Result]:
        """Try each candidate, and return the best so far. A pool's `map` tries several at once.

        A generator is not asked for a candidate that there is no time to try.
        """
        for trial in map(self._trial, self._in_time(candidates)):
            self._keep(trial)
        return self.best

    def line_search(self, *directions: Iterable[_Candidate]) -> None:
        """Go along the first direction that helps, for as long as it helps."""
        start = self._best
        for direction in directions:
            for candidate in self._in_time(direction):
                if not self.attempt(candidate):
                    break
            if self._best is not start:
                return

    def _in_time(self, candidates: Iterable[_Candidate]) -> Iterator[_Candidate]:
        remaining = iter(candidates)
        while not self._best or time.monotonic() < self._deadline:
            try:
                yield next(remaining)
            except StopIteration:
                return

    def _trial(self, candidate: _Candidate) -> Trial[_Candidate, _Result]:
        result = self._decode(candidate)
        return Trial(candidate, result, self._cost(result))

    def _keep(self, trial: Trial[_Candidate, _Result]) -> bool:
        is_better = not self._best or trial.cost < self._best.cost
        if is_better:
            self._best = trial
        return is_better
