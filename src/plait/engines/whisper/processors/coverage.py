"""Coverage from cross-attention: all of the speech is to be written, and none of it twice."""

from collections.abc import Sequence
from dataclasses import dataclass

from plait.engines import Speech
from plait.engines.whisper.backend.frames import Floats
from plait.engines.whisper.search import BeamHypothesis

# Seconds of speech.
_TOKEN_REACH = 0.4
_LONGEST_TOKEN = 0.8
_FIRST_TOKEN_HANDICAP = 0.6
_JUMP = 1.3
_BEFORE_JUMP = 0.3
_SAME_PLACE = 0.07

# Nats for each second of speech.
_REWARD = 2.0
_SKIP_COST = 4.0
_END_COST = 6.0

_LOOP_COST = 6.0  # nats


@dataclass(frozen=True)
class Coverage:
    """Rewards attention to new speech. Jumping over speech, or ending before it, has a cost."""

    speech: Speech
    end_token: int

    def __call__(self, hypothesis: BeamHypothesis, scores: Floats) -> None:
        *earlier, time = hypothesis.times
        new = min([_TOKEN_REACH, *(abs(time - other) for other in earlier)])
        covered = self.speech.spoken_seconds(time - new, time)
        skipped = max(0, _step(self.speech, hypothesis.times) - _LONGEST_TOKEN)
        scores += _REWARD * covered - _SKIP_COST * skipped
        left = self.speech.spoken_seconds(max(hypothesis.times), self.speech.duration)
        scores[self.end_token] -= _END_COST * max(0, left - _LONGEST_TOKEN / 2)


@dataclass(frozen=True)
class AttentionWindow:
    """Where attention jumps over speech, hide what it jumped to, so that the speech is tried."""

    speech: Speech

    def __call__(self, times: Sequence[float]) -> float | None:
        return times[-1] - _BEFORE_JUMP if _step(self.speech, times) > _JUMP else None


def _step(speech: Speech, times: Sequence[float]) -> float:
    """The seconds of speech from the furthest token so far to the last one.

    Part of that is the earlier token's own. The first has none before it, so it is held to less.
    """
    *earlier, time = times
    if earlier:
        return speech.spoken_seconds(max(earlier), time)
    return speech.spoken_seconds(0, time) + _FIRST_TOKEN_HANDICAP


@dataclass(frozen=True)
class LoopGuard:
    """A real repetition takes time. One that attends to the same speech again has a cost."""

    def __call__(self, hypothesis: BeamHypothesis, scores: Floats) -> None:
        tokens, times = hypothesis.tokens, hypothesis.times
        for index in range(1, len(tokens)):
            if tokens[index - 1] == tokens[-1] and times[index] > times[-1] - _SAME_PLACE:
                scores[tokens[index]] -= _LOOP_COST
