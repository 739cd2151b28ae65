"""How far recognition is behind audio that comes at the speed of speech."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Pace:
    """Counts the audio that has been spoken but not yet fed.

    A caller that feeds and recognises in one thread cannot feed during the work. That audio waits
    in the caller's buffer, out of sight, and is lag all the same.
    """

    def __init__(self, fed: Callable[[], float]) -> None:
        self._fed = fed
        self._owed = 0.0
        self._settled = (fed(), time.monotonic())

    @property
    def owed(self) -> float:
        """Feeding pays it off. So does idle time, in which the caller had nothing to feed."""
        fed, at = self._settled
        return max(0.0, self._owed - max(self._fed() - fed, time.monotonic() - at))

    @property
    def spoken(self) -> float:
        return self._fed() + self.owed

    @contextmanager
    def working(self) -> Iterator[None]:
        spoken, started = self.spoken, time.monotonic()
        yield
        fed, now = self._settled = self._fed(), time.monotonic()
        self._owed = max(0.0, spoken + now - started - fed)
