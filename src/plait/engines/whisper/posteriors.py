"""Language-ID posteriors over time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plait.text.languages import find_language

_MAX_ODDS = 5.0  # nats
_PHRASE_WEIGHT = 0.5


@dataclass(frozen=True)
class Posteriors:
    """Log probabilities of languages for each window, a half-second or so of speech."""

    languages: tuple[str, ...]
    windows: NDArray[np.float64]  # [windows, 2]: start and end
    local: NDArray[np.float64]  # [windows, languages]: from the window alone
    phrases: NDArray[np.float64]  # [windows, languages]: from the phrase that holds the window

    @property
    def seconds(self) -> NDArray[np.float64]:
        return self.windows[:, 1] - self.windows[:, 0]

    @property
    def pauses(self) -> NDArray[np.float64]:
        """The seconds of silence before each window."""
        return (self.windows[:, 0] - np.roll(self.windows[:, 1], 1)).clip(0)

    @property
    def odds(self) -> NDArray[np.float64]:
        return (1 - _PHRASE_WEIGHT) * self.local + _PHRASE_WEIGHT * self.phrases

    def distinct_languages(self, asked_for: tuple[str, ...] = ()) -> tuple[str, ...]:
        """All languages but those that are taken for another unless they are asked for."""
        alike = {other for code in self.languages for other in find_language(code).sounds_like}
        return tuple(code for code in self.languages if code in asked_for or code not in alike)

    def among(self, languages: tuple[str, ...]) -> "Posteriors":
        """Narrow to `languages`, as log odds against the best of them."""
        # One window cannot tell close relatives apart, so they all get the score of their family.
        heads = [find_language(code).family for code in languages]
        families = [
            [head, *(code for code in self.languages if find_language(code).relative == head)]
            for head in heads
        ]
        local = self._pool(self.local, families, languages)
        phrases = self._pool(self.phrases, [[code] for code in languages], languages)
        return Posteriors(languages, self.windows, local, phrases)

    def over(self, languages: tuple[str, ...]) -> "Posteriors":
        """Restate for another model's languages. One that is not here scores as its relative."""
        stand_ins = (c if c in self.languages else find_language(c).family for c in languages)
        columns = [self.languages.index(code) for code in stand_ins]
        return Posteriors(languages, self.windows, self.local[:, columns], self.phrases[:, columns])

    def inside(self, start: float, end: float) -> NDArray[np.bool_]:
        """The windows whose middles lie in a stretch."""
        middles = self.windows.mean(axis=1)
        return np.asarray((start <= middles) & (middles < end))

    def between(self, start: float, end: float) -> "Posteriors":
        """Those of a stretch, timed from its start."""
        rows = self.inside(start, end)
        return Posteriors(
            self.languages, self.windows[rows] - start, self.local[rows], self.phrases[rows]
        )

    def shares(self) -> dict[str, float]:
        """How much of the speech sounds like each language, window by window."""
        weights = np.exp(self.local)
        return self._means(weights / weights.sum(axis=1, keepdims=True))

    def mean_odds(self) -> dict[str, float]:
        """The log odds of each language over all the speech."""
        return self._means(self.odds)

    def _means(self, values: NDArray[np.float64]) -> dict[str, float]:
        """By language, greatest first."""
        means = self.seconds @ values / self.seconds.sum()
        return {self.languages[i]: float(means[i]) for i in np.argsort(-means, kind="stable")}

    def _pool(
        self, scores: NDArray[np.float64], groups: list[list[str]], rivals: tuple[str, ...]
    ) -> NDArray[np.float64]:
        pooled = []
        for group in groups:
            head = find_language(group[0])
            alike = [code for code in head.sounds_like if code not in rivals]
            columns = [self.languages.index(code) for code in [*group, *alike]]
            pooled.append(np.logaddexp.reduce(scores[:, columns], axis=1) + head.acoustic_bias)
        odds: NDArray[np.float64] = (pooled - np.max(pooled, axis=0)).T
        return odds.clip(-_MAX_ODDS)
