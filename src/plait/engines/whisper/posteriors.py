"""Language-ID posteriors over time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from plait.text.languages import LINGUA_FRANCA, find_language, relatives_of

_MAX_ODDS = 5.0  # nats
_PHRASE_WEIGHT = 0.6
_PRIOR_WEIGHT = 0.5  # how much of the model's prior is taken out
_STRAY_SHARE = 0.04
_FLOOR = -20.0  # nats

SCORE_RATE = 10  # frames a second, in `frame_scores`


@dataclass(frozen=True)
class Posteriors:
    """Log probabilities of languages for each window, a half-second or so of speech."""

    languages: tuple[str, ...]
    windows: NDArray[np.float64]  # [windows, 2]: start and end
    local: NDArray[np.float64]  # [windows, languages]: from the window alone
    phrases: NDArray[np.float64]  # [windows, languages]: from the phrase that holds the window
    prior: NDArray[np.float64]  # [languages]: what the model expects before any audio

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
        """Narrow to `languages`, as log odds against the best of them.

        The model favours the languages that it was trained on most, so its prior is discounted.
        """
        # One window cannot tell close relatives apart, so they all get the score of their family.
        families = self._groups(languages, with_relatives=True)
        groups = self._groups(languages, with_relatives=False)
        # A window often misnames its language, but seldom if that is the lingua franca. So the
        # others share in what it gives to languages that are not spoken.
        windows = np.exp(self.local)
        stray = windows[:, ~families.any(axis=1)].sum(axis=1, keepdims=True)
        local = windows @ families + _STRAY_SHARE * stray * np.not_equal(languages, LINGUA_FRANCA)
        prior = np.exp(self.prior)
        return Posteriors(
            languages,
            self.windows,
            _odds(local / (prior @ families) ** _PRIOR_WEIGHT),
            _odds(np.exp(self.phrases) @ groups / (prior @ groups) ** _PRIOR_WEIGHT),
            np.zeros(len(languages)),
        )

    def over(self, languages: tuple[str, ...]) -> "Posteriors":
        """Restate for another model's languages.

        One that is not here scores as its relative, and without one it is ruled out.
        """
        known = {code: column for column, code in enumerate(self.languages)}
        columns = [
            known[c] if c in known else known.get(find_language(c).family, -1) for c in languages
        ]
        local, phrases = (
            np.pad(scores, ((0, 0), (0, 1)), constant_values=_FLOOR)[:, columns]
            for scores in (self.local, self.phrases)
        )
        return Posteriors(
            languages, self.windows, local, phrases, np.append(self.prior, 0)[columns]
        )

    def inside(self, start: float, end: float) -> NDArray[np.bool_]:
        """The windows whose middles lie in a stretch."""
        middles = self.windows.mean(axis=1)
        return np.asarray((start <= middles) & (middles < end))

    def between(self, start: float, end: float) -> "Posteriors":
        """Those of a stretch, timed from its start."""
        rows = self.inside(start, end)
        windows = self.windows[rows] - start
        return replace(self, windows=windows, local=self.local[rows], phrases=self.phrases[rows])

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

    def _groups(self, languages: tuple[str, ...], *, with_relatives: bool) -> NDArray[np.bool_]:
        """Which of `self.languages`, in the rows, count for each of `languages`."""
        groups = []
        for code in languages:
            head = find_language(find_language(code).family if with_relatives else code)
            relatives = [r.code for r in relatives_of(head.code) if with_relatives]
            alike = [other for other in head.sounds_like if other not in languages]
            groups.append({head.code, *relatives, *alike})
        return np.array([[code in group for group in groups] for code in self.languages])


def frame_scores(
    spans: Iterable[tuple[float, Posteriors]], languages: int, seconds: float
) -> NDArray[np.float32]:
    """Spread each window's posteriors over its frames. A span comes with its start.

    The result is [frames, languages + 1]. The last column is silence, which is all the rest.
    """
    scores = np.full((math.ceil(seconds * SCORE_RATE), languages + 1), _FLOOR, np.float32)
    scores[:, -1] = 0
    for offset, posteriors in spans:
        bounds = ((posteriors.windows + offset) * SCORE_RATE).round().astype(int)
        rows = posteriors.local - np.logaddexp.reduce(posteriors.local, axis=1, keepdims=True)
        for (first, last), row in zip(bounds, rows, strict=True):
            scores[first:last, :-1], scores[first:last, -1] = row, _FLOOR
    return scores


def _odds(likelihoods: NDArray[np.float64]) -> NDArray[np.float64]:
    odds: NDArray[np.float64] = np.log(likelihoods / likelihoods.max(axis=1, keepdims=True))
    return odds.clip(-_MAX_ODDS)
