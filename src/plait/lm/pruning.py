"""Prune n-gram models by relative entropy (Stolcke's criterion)."""

import numpy as np
from numpy.typing import NDArray

from plait.lm.model import Scores
from plait.lm.ngram import MISSING, NgramModel, with_backoffs
from plait.lm.vocabulary import END_ID, START_ID


def pruned(model: NgramModel, threshold: float) -> NgramModel:
    """An n-gram stays if it alone lowers perplexity by that share, or a longer one needs it."""
    weights = _context_weights(model)
    kept = [np.full(len(level.keys), level is model.levels[0]) for level in model.levels]
    for order in range(model.order, 1, -1):
        is_kept, below = kept[order - 1], kept[order - 2]
        suffixes = model.rows(order)[:, 1:]
        is_kept |= _costs(model, order, model.score_rows(suffixes), weights[order - 2]) >= threshold
        below[model.contexts(order)[is_kept]] = True
        needed = model.find(suffixes[is_kept])
        below[needed[needed != MISSING]] = True
    return _only(model, kept)


def _context_weights(model: NgramModel) -> list[Scores]:
    """How often each n-gram occurs, as the model has it."""
    weights = [np.exp(model.levels[0].log_probabilities.astype(np.float64))]
    weights[0][START_ID] = weights[0][END_ID]
    for order, level in enumerate(model.levels[1:-1], 2):
        weights.append(weights[-1][model.contexts(order)] * np.exp(level.log_probabilities))
    return weights


def _costs(model: NgramModel, order: int, lower: Scores, weights: Scores) -> Scores:
    contexts = model.contexts(order)
    scores = model.levels[order - 1].log_probabilities.astype(np.float64)
    left, lower_left = (mass[contexts] for mass in model.leftovers(order, lower))
    backoff = np.log((left + np.exp(scores)) / (lower_left + np.exp(lower)))
    change = np.exp(scores) * (lower + backoff - scores) + left * (
        backoff - np.log(left / lower_left)
    )
    return np.asarray(np.expm1(-weights[contexts] * change))


def _only(model: NgramModel, kept: list[NDArray[np.bool_]]) -> NgramModel:
    size, numbers, listed = len(model.vocabulary), np.zeros(1, np.int64), []
    for level, is_kept in zip(model.levels, kept, strict=True):
        contexts, words = np.divmod(level.keys[is_kept], size)
        listed.append((numbers[contexts] * size + words, level.log_probabilities[is_kept]))
        numbers = np.cumsum(is_kept) - 1
    return with_backoffs(model.vocabulary, listed)
