"""From scores for each language over time or over words, to spans of one language."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Span:
    start: float
    end: float
    language: str


def best_path(scores: NDArray[np.float64], switch_costs: ArrayLike) -> list[int]:
    """Viterbi search: the language of each step, given log scores as [steps, languages].

    `switch_costs` is what a change of language costs on entering each step.
    """
    if not len(scores):
        return []
    costs = np.broadcast_to(switch_costs, len(scores))
    stay = np.arange(scores.shape[1])
    totals = scores[0]
    origins = []
    for row, cost in zip(scores[1:], costs[1:], strict=True):
        leader = totals.argmax()
        switched = totals[leader] - cost
        origins.append(np.where(totals >= switched, stay, leader))
        totals = np.maximum(totals, switched) + row
    path = [int(totals.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]
