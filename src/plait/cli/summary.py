"""What a batch came to: what failed and why, and what to check first."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean

from plait.cli.terminal import complain, messages
from plait.types.transcript import Transcript, clock

_MAX_FAILURES, _MAX_LEAST_CONFIDENT = 20, 10


@dataclass
class Summary:
    """Its size does not grow with the batch's."""

    passed_over: Counter[str]
    finished: int = 0  # in an earlier run
    kept: int = 0  # outputs of unknown origin
    failed: int = 0
    _transcribed: int = 0
    _silent: int = 0
    _seconds: float = 0.0
    _failures: list[str] = field(default_factory=list)
    _least_confident: list[tuple[float, str]] = field(default_factory=list)

    @property
    def count(self) -> int:
        return self._transcribed + self.finished + self.kept + self.failed

    def add(self, label: str, transcript: Transcript, seconds: float) -> None:
        self._transcribed += 1
        self._seconds += seconds
        if words := transcript.words:
            entry = fmean(word.confidence for word in words), label
            self._least_confident = heapq.nsmallest(
                _MAX_LEAST_CONFIDENT, [*self._least_confident, entry]
            )
        else:
            self._silent += 1

    def fail(self, cause: str) -> None:
        complain(cause)
        self.failed += 1
        self._failures = [*self._failures, cause.partition("\n")[0]][:_MAX_FAILURES]

    def show(self) -> None:
        counts = {
            "of them without speech": self._silent,
            "already finished": self.finished,
            "kept unchecked": self.kept,
            "failed": self.failed,
        }
        parts = "".join(f", {count} {name}" for name, count in counts.items() if count)
        total = f"{self._transcribed} transcribed ({clock(self._seconds)} of audio)"
        messages.print(f"\n{total}{parts}", style="bold")
        if self.passed_over:
            kinds = self.passed_over.most_common()
            listed = ", ".join(f"{count} {suffix or 'without a suffix'}" for suffix, count in kinds)
            messages.print(f"Passed over, as not audio: {listed}")
        if self.failed:
            messages.print("Failed:")
            for cause in self._failures:
                messages.print(f"  {cause}", style="red")
            if hidden := self.failed - len(self._failures):
                messages.print(f"  and {hidden} more, each reported above")
        if len(self._least_confident) > 1:
            messages.print("Least confident, by the mean of their words:")
            for confidence, label in self._least_confident:
                messages.print(f"  {confidence:.2f}  {label}")
