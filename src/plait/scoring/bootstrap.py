"""Bootstrap confidence intervals and paired tests over utterances (Bisani and Ney, 2004)."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plait.corpus.tokens import Indices

_RESAMPLES = 2000
_MAX_CELLS = 1 << 22
# Of a sum's variance. Where no utterance has more, the resampled rates are as good as normal.
_NEGLIGIBLE_SHARE = 0.01

Interval = tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """Of two systems' rates on the same utterances: below zero, the first is the better."""

    value: float | None
    interval: Interval | None
    p_value: float | None  # two-sided

    def to_dict(self) -> dict[str, Any]:
        return {"value": self.value, "interval": listed(self.interval), "p_value": self.p_value}


def listed(interval: Interval | None) -> list[float] | None:
    """An interval as JSON holds it."""
    return list(interval) if interval else None


def interval(counts: Indices, totals: Indices) -> Interval | None:
    """The 95% interval of the pooled rate. A single utterance has none."""
    return _percentiles(_resampled_rates(counts, totals))


def difference(first: Indices, second: Indices, totals: Indices) -> Difference:
    """Both systems are given the same resamples, so what they share does not count as chance."""
    value = float((first - second).sum() / totals.sum()) if totals.any() else None
    rates = _resampled_rates(first - second, totals)
    against = min((rates <= 0).sum(), (rates >= 0).sum())
    p_value = min(1.0, 2 * float(against + 1) / (len(rates) + 1)) if len(rates) else None
    return Difference(value, _percentiles(rates), p_value)


def _resampled_rates(counts: Indices, totals: Indices) -> NDArray[np.float64]:
    if np.count_nonzero(totals) < 2:
        return np.zeros(0)
    rate = counts.sum() / totals.sum()
    squares = (counts - rate * totals) ** 2
    if all(values.max() < _NEGLIGIBLE_SHARE * values.sum() for values in (squares, totals**2)):
        normal = NormalDist(rate, np.sqrt(squares.sum()) / totals.sum())
        return np.array([normal.inv_cdf((n + 0.5) / _RESAMPLES) for n in range(_RESAMPLES)])
    # Utterances with the same two numbers are drawn together, which is far quicker.
    base = totals.max() + 1
    keys, shares = np.unique(counts * base + totals, return_counts=True)
    kinds = np.stack(np.divmod(keys, base), axis=1)
    random, rounds = np.random.default_rng(0), -(-_RESAMPLES * len(keys) // _MAX_CELLS)
    draws = (
        random.multinomial(len(totals), shares / len(totals), _RESAMPLES // rounds) @ kinds
        for _ in range(rounds)
    )
    sums = np.concatenate(list(draws))
    sums = sums[sums[:, 1] > 0]
    return np.asarray(sums[:, 0] / sums[:, 1])


def _percentiles(rates: NDArray[np.float64]) -> Interval | None:
    if not len(rates):
        return None
    low, high = np.percentile(rates, [2.5, 97.5]).tolist()
    return low, high
