"""Viterbi smoothing of language scores, over time or over words."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_CUT_EVERY = 32  # steps


def best_path(scores: ArrayLike, switch_costs: ArrayLike) -> list[int]:
    """Viterbi search: the language of each step, given log scores as [steps, languages].

    `switch_costs` is what a change of language costs on entering each step.
    """
    # With so few languages to a step, lists are several times as fast as arrays.
    if not (rows := np.asarray(scores).tolist()):
        return []
    totals, steps = rows[0], []
    for row, cost in zip(rows[1:], np.full(len(rows), switch_costs).tolist()[1:], strict=True):
        switched = max(totals) - cost
        steps.append((totals, switched))
        totals = [max(total, switched) + score for total, score in zip(totals, row, strict=True)]
    path = [totals.index(max(totals))]
    for totals, switched in reversed(steps):
        path.append(path[-1] if totals[path[-1]] >= switched else totals.index(max(totals)))
    return path[::-1]


def best_paths(
    scores: NDArray[np.float64], offsets: NDArray[np.intp], transitions: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Viterbi search over many sequences at once, laid end to end and starting at `offsets`.

    `scores` is [steps, labels], and `transitions` [from, to].
    """
    scores, offsets = _cut_where_certain(scores, offsets, transitions)
    lengths = np.diff(offsets)
    ranks = np.argsort(np.argsort(-lengths, kind="stable"))
    # Laid out step by step, longest first, the sequences that reach a step are one slice.
    reaching = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    firsts = np.cumsum(reaching) - reaching
    steps = np.arange(len(scores)) - np.repeat(offsets[:-1], lengths)
    places = firsts[steps] + np.repeat(ranks, lengths)
    links = list(zip(firsts.tolist(), firsts[1:].tolist(), reaching[1:].tolist(), strict=False))

    totals, moves = np.empty(scores.shape[::-1]), transitions[:, :, None]
    totals[:, places] = scores.T
    for before, here, count in links:
        options = totals[:, None, before : before + count] + moves
        totals[:, here : here + count] += np.maximum.reduce(options)
    path = totals.argmax(axis=0)  # which stands only at the end of each sequence
    for before, here, count in reversed(links):
        onward = transitions.take(path[here : here + count], axis=1)
        path[before : before + count] = (totals[:, before : before + count] + onward).argmax(axis=0)
    return np.asarray(path[places])


def _cut_where_certain(
    scores: NDArray[np.float64], offsets: NDArray[np.intp], transitions: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Short sequences with the same best paths, as the search takes a turn for each step.

    A label that leads by more than two transitions could make up is on the best path.
    """
    cuts = np.setdiff1d(np.arange(_CUT_EVERY, len(scores), _CUT_EVERY), offsets)
    before = scores[cuts - 1]
    is_rival = before >= before.max(axis=1, keepdims=True) - 2 * np.ptp(transitions)
    cuts, scores = cuts[is_rival.sum(axis=1) == 1], scores.copy()
    scores[cuts] += transitions[scores[cuts - 1].argmax(axis=1)]
    return scores, np.sort(np.append(offsets, cuts))
