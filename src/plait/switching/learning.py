"""Fit switch detectors to frames whose languages are known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from plait.switching.detectors import Adaptive, Detector, Fixed, Policy, Tabular, Viterbi, speech_of
from plait.switching.measures import UNKNOWN, Detection, measure
from plait.switching.walk import STATES, Floats, Labels, Walk, cells

DISCOUNT = 0.9
_FALSE_SWITCH = 3.0  # against a reward of 1 for each frame that is right
_PASSES = 12


class Kind(StrEnum):
    FIXED = "fixed"
    ADAPTIVE = "adaptive"
    VITERBI = "viterbi"
    Q_LEARNING = "q-learning"
    SARSA = "sarsa"
    DQN = "dqn"


DEFAULT_KIND = Kind.VITERBI


class Examples:
    """Utterances: log probabilities as [frames, languages + silence], and true labels."""

    def __init__(
        self, scores: Sequence[NDArray[np.floating]], truths: Sequence[Labels], rate: float
    ) -> None:
        self.episodes = [speech_of(own)[0] for own in scores]
        self._is_speech = [speech_of(own)[1] for own in scores]
        self._truths, self._rate, self.silence = truths, rate, scores[0].shape[1] - 1
        self.targets = np.concatenate(truths)[np.concatenate(self._is_speech)]

    def measure(self, detector: Detector) -> Detection:
        return measure(self._truths, self._guesses(detector), self.silence, self._rate)

    def wrong_frames(self, detector: Detector) -> NDArray[np.int64]:
        """For each utterance."""
        pairs = zip(self._truths, self._guesses(detector), strict=True)
        return np.array([(truth != guess)[truth != UNKNOWN].sum() for truth, guess in pairs])

    @property
    def scored_frames(self) -> NDArray[np.int64]:
        return np.array([(truth != UNKNOWN).sum() for truth in self._truths])

    def _guesses(self, detector: Detector) -> list[Labels]:
        if isinstance(detector, Policy):
            paths = detector.detect_all(self.episodes)
        else:
            paths = [detector.detect(scores) for scores in self.episodes]
        guesses = [np.full(len(truth), self.silence) for truth in self._truths]
        for guess, is_speech, path in zip(guesses, self._is_speech, paths, strict=True):
            guess[is_speech] = path
        return guesses

    def best(self, detectors: Sequence[Detector]) -> Detector:
        """By the F1 of its switches, less its frame error."""
        found = [self.measure(detector) for detector in detectors]
        return detectors[int(np.argmax([(own.f1 or 0) - own.frame_error for own in found]))]


@dataclass(frozen=True)
class Steps:
    """One frame of every episode that still runs. Those that go on come first."""

    features: Floats
    actions: Labels  # 1 to switch
    rewards: Floats
    following: Floats  # the features after it, of those that go on
    next_actions: Labels


def explore(
    examples: Examples,
    values: Callable[[Floats], Floats],
    daring: float,
    random: np.random.Generator,
) -> Iterator[Steps]:
    """Follow the better action by `values`, as [walks, 2], and now and then the other."""

    def act(features: Floats) -> Labels:
        return np.asarray(values(features).argmax(axis=1) ^ (random.random(len(features)) < daring))

    walk = Walk(examples.episodes)
    features = walk.features()
    actions = act(features)
    while walk.active:
        truth = examples.targets[walk.positions]
        is_right = walk.step(actions == 1) == truth
        is_known = (truth >= 0) & (truth != examples.silence)
        rewards = is_right - _FALSE_SWITCH * actions * (is_known & ~is_right)
        following = walk.features()
        yield Steps(features, actions, rewards, following, next_actions := act(following))
        features, actions = following, next_actions


def daring_at(done: float) -> float:
    return 0.1 * (1 - done) + 0.005


def fit(kind: Kind, examples: Examples, seed: int = 0) -> Detector:
    """Any kind but the DQN, which needs PyTorch."""
    match kind:
        case Kind.FIXED:
            return examples.best([Fixed(threshold=t) for t in (0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9)])
        case Kind.ADAPTIVE:
            grid = product((0, 0.2, 0.4), (0.2, 0.5, 0.8), (0, 0.3))
            return examples.best([Adaptive(threshold=t, memory=m, settling=s) for t, m, s in grid])
        case Kind.VITERBI:
            return examples.best([Viterbi(cost=cost) for cost in (1, 2, 4, 6, 9, 14, 24, 40)])
    return _tabular("sarsa" if kind == Kind.SARSA else "q-learning", examples, seed)


def _tabular(kind: Literal["q-learning", "sarsa"], examples: Examples, seed: int) -> Detector:
    random, table, visits = np.random.default_rng(seed), np.zeros((STATES, 2)), np.zeros(2 * STATES)
    passes = max(_PASSES, 300_000 // max(3000, len(examples.targets)))
    for done in np.arange(passes) / passes:
        for steps in explore(examples, lambda own: table[cells(own)], daring_at(done), random):
            ahead = table[cells(steps.following)]
            chosen = steps.next_actions if kind == "sarsa" else ahead.argmax(axis=1)
            targets = steps.rewards.copy()
            targets[: len(ahead)] += DISCOUNT * ahead[np.arange(len(ahead)), chosen]
            entries = 2 * cells(steps.features) + steps.actions
            counts = np.bincount(entries, minlength=table.size)
            errors = np.bincount(entries, targets - table.flat[entries], table.size)
            visits += counts
            # Each visit moves its entry by visits ** -0.7, and no frame by more than all the way.
            table[:] += (errors / np.maximum(visits**0.7, counts).clip(min=1)).reshape(-1, 2)
    return Tabular(kind=kind, advantages=(table[:, 1] - table[:, 0]).round(4).tolist())
