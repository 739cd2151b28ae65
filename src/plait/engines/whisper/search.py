"""Beam search over a batch of sequences, with logit processors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, Self

import numpy as np

from plait.engines.whisper.backend.decoder import Prediction, Tokens
from plait.engines.whisper.backend.frames import FRAME_RATE, Floats

_BEAM_THRESHOLD = 6.0  # nats; a hypothesis that is this far behind the best is dropped
_MAX_TOKEN_COST = 0.6  # nats; no more is allowed for each token of a longer hypothesis


@dataclass(frozen=True)
class BeamHypothesis:
    """While it is being extended, `attention` and `times` include the next token's."""

    tokens: Tokens = ()  # without the end token
    score: float = 0.0  # the log probability, with all that the processors added
    log_probabilities: tuple[float, ...] = ()  # the model's own, the end token's included
    attention: tuple[Floats, ...] = ()  # for each token, as [alignment heads, frames]
    times: tuple[float, ...] = ()  # for each token, the second at which that attention peaks
    has_ended: bool = False  # it chose the end token, and did not run into the limit
    final_score: float = 0.0  # normalised for length, once the search is over

    @property
    def mean_log_probability(self) -> float:
        return sum(self.log_probabilities) / len(self.log_probabilities)

    def tokens_beyond(self, other: Self) -> int:
        """How many of its tokens attend to later speech than any of the other's."""
        furthest = max(other.times)
        return sum(time > furthest for time in self.times)

    def attending(self, attention: Floats) -> "BeamHypothesis":
        time = int(attention.sum(axis=0).argmax()) / FRAME_RATE
        return replace(self, attention=(*self.attention, attention), times=(*self.times, time))


class LogitProcessor(Protocol):
    def __call__(self, hypothesis: BeamHypothesis, scores: Floats) -> None:
        """Change, in place, the log score of each token that might follow the hypothesis."""


class StepDecoder(Protocol):
    def step(self, beams: Mapping[int, Sequence[Tokens]]) -> Mapping[int, Prediction]:
        """Predict after each hypothesis of each sequence."""

    def masked(self, index: int, row: int, horizon: float) -> Prediction:
        """The last step again for one hypothesis, with the speech after `horizon` hidden."""


# Given the times that a hypothesis has attended to, where to mask if the last one is a jump.
Horizon = Callable[[Sequence[float]], float | None]


class Beam:
    """The hypotheses of one sequence. Nothing about it depends on the others in a batch."""

    def __init__(
        self,
        processors: Sequence[LogitProcessor],
        end_token: int,
        size: int,
        max_tokens: int,
        horizon: Horizon | None = None,
    ) -> None:
        self.active = [BeamHypothesis()]
        self._processors = processors
        self._end_token = end_token
        self._size = size
        self._max_tokens = max_tokens
        self._horizon = horizon
        self._finished: list[BeamHypothesis] = []
        # The best ending that fell outside the beam. Where the model cannot follow the speech,
        # it is better than what the search would make up to avoid the cost of ending.
        self._early_end: list[BeamHypothesis] = []

    @property
    def n_best(self) -> list[BeamHypothesis]:
        """Each token counts against the average one, so that fewer of them gain nothing."""
        ended = [*self._finished, *self._early_end]
        average = max(ended, key=lambda h: h.score).mean_log_probability
        scored = (replace(h, final_score=h.score - average * len(h.tokens)) for h in ended)
        return sorted(scored, key=lambda h: -h.final_score)

    def advance(self, prediction: Prediction, masked: Callable[[int, float], Prediction]) -> None:
        extensions: list[BeamHypothesis] = []
        for row, before in enumerate(self.active):
            hypothesis = before.attending(prediction.attention[row])
            extensions += self._extensions(hypothesis, prediction.log_probabilities[row])
            if self._horizon and (horizon := self._horizon(hypothesis.times)):
                # What was jumped over may be speech or noise, so both ways compete.
                again = masked(row, horizon)
                hypothesis = before.attending(again.attention[0])
                extensions += self._extensions(hypothesis, again.log_probabilities[0])
        extensions.sort(key=lambda h: h.score)
        candidates = list({(h.tokens, h.has_ended): h for h in extensions}.values())
        candidates.sort(key=lambda h: -h.score)
        endings = [*self._early_end, *(h for h in candidates[self._size :] if h.has_ended)]
        self._early_end = sorted(endings, key=lambda h: -h.score)[:1]
        # One that has ended is charged for the tokens of the speech that it left out. If not,
        # it would win wherever the model finds the speech hard.
        leader = candidates[0]
        average = max(leader.mean_log_probability, -_MAX_TOKEN_COST)
        best = max(
            h.score + average * leader.tokens_beyond(h)
            for h in [leader, *self._finished, *self._early_end]
        )
        self.active = []
        for candidate in candidates[: self._size]:
            if candidate.has_ended or len(candidate.tokens) >= self._max_tokens:
                self._finished.append(candidate)
            elif candidate.score > best - _BEAM_THRESHOLD:
                self.active.append(candidate)
        if len(self._finished) >= self._size and all(h.score < best for h in self.active):
            self.active = []

    def _extensions(
        self, hypothesis: BeamHypothesis, log_probabilities: Floats
    ) -> list[BeamHypothesis]:
        scores = log_probabilities.copy()
        for processor in self._processors:
            processor(hypothesis, scores)
        tokens = np.flatnonzero(scores > scores.max() - _BEAM_THRESHOLD)
        chosen = set(tokens[np.argsort(-scores[tokens], kind="stable")[: self._size]].tolist())
        if log_probabilities[self._end_token] > -_BEAM_THRESHOLD and hypothesis.tokens:
            chosen.add(self._end_token)
        return [
            BeamHypothesis(
                hypothesis.tokens + (() if token == self._end_token else (token,)),
                hypothesis.score + float(scores[token]),
                (*hypothesis.log_probabilities, float(log_probabilities[token])),
                hypothesis.attention,
                hypothesis.times,
                has_ended=token == self._end_token,
            )
            for token in sorted(chosen)
        ]


def beam_search(decoder: StepDecoder, beams: Sequence[Beam]) -> list[list[BeamHypothesis]]:
    """The n-best list of each of the decoder's sequences, the best first."""
    while active := {
        i: [h.tokens for h in beam.active] for i, beam in enumerate(beams) if beam.active
    }:
        for index, prediction in decoder.step(active).items():
            beams[index].advance(prediction, partial(decoder.masked, index))
    return [beam.n_best for beam in beams]
