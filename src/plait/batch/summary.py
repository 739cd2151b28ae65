"""What a batch came to: what failed and why, and what to check first."""

import heapq
from dataclasses import dataclass, field
from statistics import fmean

from plait.types.transcript import Transcript

_MAX_FAILURES, _MAX_LEAST_CONFIDENT = 20, 10


@dataclass
class Summary:
    """Its size does not grow with the batch's."""

    transcribed: int = 0
    silent: int = 0  # of those transcribed
    seconds: float = 0.0
    finished: int = 0  # in an earlier run
    kept: int = 0  # outputs of unknown origin
    failed: int = 0
    failures: list[str] = field(default_factory=list)  # the first few causes
    least_confident: list[tuple[float, str]] = field(default_factory=list)  # by the words' mean

    @property
    def count(self) -> int:
        return self.transcribed + self.finished + self.kept + self.failed

    def add(self, name: str, transcript: Transcript, seconds: float) -> None:
        self.transcribed += 1
        self.seconds += seconds
        if words := transcript.words:
            entries = [*self.least_confident, (fmean(word.confidence for word in words), name)]
            self.least_confident = heapq.nsmallest(_MAX_LEAST_CONFIDENT, entries)
        else:
            self.silent += 1

    def fail(self, cause: str) -> None:
        self.failed += 1
        self.failures = [*self.failures, cause.partition("\n")[0]][:_MAX_FAILURES]
