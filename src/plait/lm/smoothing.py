"""N-gram smoothing: modified Kneser-Ney, and Good-Turing with Katz's back-off."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from plait.lm.counting import SAMPLING, NgramCounts, context_ranges, count_ngrams
from plait.lm.model import Scores
from plait.lm.ngram import NEVER, Keys, Level, NgramModel
from plait.lm.pruning import pruned
from plait.lm.text import Text
from plait.lm.vocabulary import START_ID, Ids

MAX_ORDER = 5
# For text too small to estimate discounts from: what is taken from counts of 0, 1, 2 and more.
_FIXED_DISCOUNTS = np.array([0, 0.5, 1.0, 1.5])
_MAX_DISCOUNTED = 7


class Smoothing(StrEnum):
    KNESER_NEY = "kneser-ney"
    GOOD_TURING = "good-turing"


@dataclass(frozen=True)
class NgramSettings:
    order: int = 3
    smoothing: Smoothing = Smoothing.KNESER_NEY
    prune: float = 0.0  # the relative rise in perplexity that dropping one n-gram may cost


def estimate(text: Text, settings: NgramSettings, restarts: Collection[int] = ()) -> NgramModel:
    """A model of the text over its own vocabulary."""
    size = len(text.vocabulary)
    counted = count_ngrams(text.ids, size, settings.order, restarts)
    is_kneser_ney = settings.smoothing == Smoothing.KNESER_NEY
    levels: list[Level] = []
    probabilities = np.array([1 / (size - 1)])  # under the unigrams, all tokens are alike
    while counted:
        ngrams = counted.pop(0)
        counts = _continuations(ngrams, counted[0]) if is_kneser_ney and counted else ngrams.counts
        discounts = (_kneser_ney if is_kneser_ney else _good_turing)(counts)
        below, probabilities = probabilities, np.empty(len(counts) if counted else 0)
        scores, backoffs = np.empty(len(counts), np.float32), np.empty(len(below), np.float32)
        for low, high in context_ranges(ngrams.keys[::SAMPLING] // size, len(counts), len(below)):
            rows = slice(*ngrams.keys.searchsorted([low * size, high * size]))
            contexts, lower = ngrams.keys[rows] // size - low, below[ngrams.suffixes[rows]]
            shares, leftovers = _shares(counts[rows], discounts, contexts, high - low)
            if is_kneser_ney or not levels:
                shares += leftovers[contexts] * lower
            else:
                # Where every token has been seen, there is none to back off for.
                is_full = np.bincount(contexts, minlength=high - low) == size - 1
                shares += (leftovers * is_full)[contexts] * lower
                leftovers /= np.where(is_full, 1, 1 - np.bincount(contexts, lower, high - low))
            scores[rows], backoffs[low:high] = np.log(shares), np.log(leftovers)
            if counted:
                probabilities[rows] = shares
        if levels:
            levels[-1] = replace(levels[-1], backoffs=backoffs)
        levels.append(Level(ngrams.keys, scores, np.zeros(0, np.float32)))
    levels[0].log_probabilities[START_ID] = NEVER
    model = NgramModel(text.vocabulary, levels)
    return pruned(model, settings.prune) if settings.prune else model


def _continuations(ngrams: NgramCounts, above: NgramCounts) -> Ids:
    """Kneser-Ney's counts for the lower orders: how many different tokens precede each n-gram."""
    different = np.zeros_like(ngrams.counts)
    np.add.at(different, above.suffixes, np.int32(1))  # `bincount` would make 64-bit copies
    return np.where(ngrams.is_opening, ngrams.counts, different)


def _shares(counts: Ids, discounts: Scores, contexts: Keys, size: int) -> tuple[Scores, Scores]:
    """Each n-gram's discounted share of its context, and what each context has left."""
    taken = discounts[counts.clip(max=len(discounts) - 1)]
    freed = np.bincount(contexts, taken, size)
    # A context that gave up nothing would forbid every other token. It gets one more count.
    extra = freed == 0
    totals = np.bincount(contexts, counts, size) + extra
    return (counts - taken) / totals[contexts], (freed + extra) / totals


def _counts_of_counts(counts: Ids, highest: int) -> Keys:
    return np.array([np.count_nonzero(counts == count) for count in range(highest + 1)])


def _kneser_ney(counts: Ids) -> Scores:
    """Chen and Goodman's three discounts."""
    n, r = _counts_of_counts(counts, 4)[1:], np.arange(1, 4)
    if n.all():
        discounts = r - (r + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
        if (discounts > 0).all():
            return np.append(0, discounts)
    return _FIXED_DISCOUNTS


def _good_turing(counts: Ids) -> Scores:
    """Katz's discounts, for as many of the lowest counts as give sound ones."""
    n = _counts_of_counts(counts, _MAX_DISCOUNTED + 1)
    for k in range(_MAX_DISCOUNTED, 1, -1):
        r = np.arange(1, k + 1)
        if n[1 : k + 2].all() and (common := (k + 1) * n[k + 1] / n[1]) < 1:
            ratios = ((r + 1) * n[r + 1] / (r * n[r]) - common) / (1 - common)
            if ((ratios > 0) & (ratios < 1)).all():
                return np.concatenate([[0], r * (1 - ratios), [0]])
    return _FIXED_DISCOUNTS[:2]
