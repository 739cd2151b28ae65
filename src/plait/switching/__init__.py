"""Viterbi smoothing of language scores, over time or over words."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray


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


def best_paths(
    scores: NDArray[np.float64], offsets: NDArray[np.intp], transitions: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Viterbi search over many sequences at once, laid end to end and starting at `offsets`.

    `scores` is [steps, labels], and `transitions` [from, to].
    """
    lengths = np.diff(offsets)
    starts = offsets[:-1][np.argsort(-lengths, kind="stable")]
    # Longest first, so that the sequences that reach a step are the first so many.
    reaching = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    steps = [starts[:count] + step for step, count in enumerate(reaching)]
    totals = scores.copy()
    for here in steps[1:]:
        before = totals[here - 1]
        totals[here] += reduce(
            np.maximum, (before[:, [i]] + row for i, row in enumerate(transitions))
        )
    path = np.zeros(len(scores), np.intp)
    after = np.zeros(0, np.intp)
    for here in reversed(steps):
        options = totals[here]
        options[: len(after)] += transitions.T[after]
        path[here] = after = options.argmax(axis=1)
    return path
