"""Fit switch detectors to labelled frames, by grid search, Q-learning or SARSA."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from plait.switching.detectors import Adaptive, Detector, Fixed, Policy, Tabular, Viterbi, speech_of
from plait.switching.environment import STATES, Environment, Floats, Labels, table_states
from plait.switching.measures import UNKNOWN, Detection, measure

DISCOUNT = 0.9
_FALSE_SWITCH = 3.0  # against a reward of 1 for each frame that is right
_PASSES = 12


class DetectorKind(StrEnum):
    FIXED = "fixed"
    ADAPTIVE = "adaptive"
    VITERBI = "viterbi"
    Q_LEARNING = "q-learning"
    SARSA = "sarsa"
    DQN = "dqn"


DEFAULT_KIND = DetectorKind.VITERBI


class Examples:
    """Utterances: log probabilities as [frames, languages + silence], and true labels."""

    def __init__(
        self, scores: Sequence[NDArray[np.floating]], truths: Sequence[Labels], rate: float
    ) -> None:
        self.episodes = [speech_of(utterance)[0] for utterance in scores]
        self._is_speech = [speech_of(utterance)[1] for utterance in scores]
        self._truths, self._rate, self.silence = truths, rate, scores[0].shape[1] - 1
        self.targets = np.concatenate(truths)[np.concatenate(self._is_speech)]

    def measure(self, detector: Detector) -> Detection:
        return measure(self._truths, self._predictions(detector), self.silence, self._rate)

    def wrong_frames(self, detector: Detector) -> NDArray[np.int64]:
        """For each utterance."""
        pairs = zip(self._truths, self._predictions(detector), strict=True)
        return np.array(
            [(truth != prediction)[truth != UNKNOWN].sum() for truth, prediction in pairs]
        )

    @property
    def scored_frames(self) -> NDArray[np.int64]:
        return np.array([(truth != UNKNOWN).sum() for truth in self._truths])

    def _predictions(self, detector: Detector) -> list[Labels]:
        if isinstance(detector, Policy):
            paths = detector.detect_all(self.episodes)
        else:
            paths = [detector.detect(scores) for scores in self.episodes]
        predictions = [np.full(len(truth), self.silence) for truth in self._truths]
        for prediction, is_speech, path in zip(predictions, self._is_speech, paths, strict=True):
            prediction[is_speech] = path
        return predictions

    def best(self, detectors: Sequence[Detector]) -> Detector:
        """By the F1 of its switches, less its frame error."""
        results = [self.measure(detector) for detector in detectors]
        return detectors[int(np.argmax([(r.f1 or 0) - r.frame_error for r in results]))]


@dataclass(frozen=True)
class Transitions:
    """One transition of every episode that still runs. Those that go on come first."""

    features: Floats
    actions: Labels  # 1 to switch
    rewards: Floats
    following: Floats  # the features after it, of those that go on
    next_actions: Labels


def explore(
    examples: Examples,
    values: Callable[[Floats], Floats],
    epsilon: float,
    random: np.random.Generator,
) -> Iterator[Transitions]:
    """Epsilon-greedy exploration. `values` gives the Q-values, as [episodes, 2]."""

    def act(features: Floats) -> Labels:
        greedy = values(features).argmax(axis=1)
        return np.asarray(greedy ^ (random.random(len(features)) < epsilon))

    environment = Environment(examples.episodes)
    features = environment.features()
    actions = act(features)
    while environment.active:
        truth = examples.targets[environment.positions]
        is_right = environment.step(actions == 1) == truth
        is_known = (truth >= 0) & (truth != examples.silence)
        rewards = is_right - _FALSE_SWITCH * actions * (is_known & ~is_right)
        following = environment.features()
        yield Transitions(features, actions, rewards, following, next_actions := act(following))
        features, actions = following, next_actions


def epsilon_at(done: float) -> float:
    return 0.1 * (1 - done) + 0.005


def fit(kind: DetectorKind, examples: Examples, seed: int = 0) -> Detector:
    """Any kind but the DQN, which needs PyTorch."""
    match kind:
        case DetectorKind.FIXED:
            return examples.best([Fixed(threshold=t) for t in (0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9)])
        case DetectorKind.ADAPTIVE:
            grid = product((0, 0.2, 0.4), (0.2, 0.5, 0.8), (0, 0.3))
            return examples.best([Adaptive(threshold=t, memory=m, settling=s) for t, m, s in grid])
        case DetectorKind.VITERBI:
            return examples.best([Viterbi(cost=cost) for cost in (1, 2, 4, 6, 9, 14, 24, 40)])
    return _tabular("sarsa" if kind == DetectorKind.SARSA else "q-learning", examples, seed)


def _tabular(kind: Literal["q-learning", "sarsa"], examples: Examples, seed: int) -> Detector:
    random, table, visits = np.random.default_rng(seed), np.zeros((STATES, 2)), np.zeros(2 * STATES)
    passes = max(_PASSES, 300_000 // max(3000, len(examples.targets)))
    for done in np.arange(passes) / passes:
        for steps in explore(
            examples, lambda rows: table[table_states(rows)], epsilon_at(done), random
        ):
            ahead = table[table_states(steps.following)]
            chosen = steps.next_actions if kind == "sarsa" else ahead.argmax(axis=1)
            targets = steps.rewards.copy()
            targets[: len(ahead)] += DISCOUNT * ahead[np.arange(len(ahead)), chosen]
            entries = 2 * table_states(steps.features) + steps.actions
            counts = np.bincount(entries, minlength=table.size)
            errors = np.bincount(entries, targets - table.flat[entries], table.size)
            visits += counts
            # Each visit moves its entry by visits ** -0.7, and no frame by more than all the way.
            table[:] += (errors / np.maximum(visits**0.7, counts).clip(min=1)).reshape(-1, 2)
    return Tabular(kind=kind, advantages=(table[:, 1] - table[:, 0]).round(4).tolist())
