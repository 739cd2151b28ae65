"""Exchange clustering of the rare words, by the classes that come before and after them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plait.lm.counting import count_ngrams
from plait.lm.model import Scores
from plait.lm.text import Text
from plait.lm.vocabulary import END_ID, Ids

_MAX_PASSES = 6
_SETTLED = 0.01  # the share of the words that may still move in the last pass


@dataclass(frozen=True)
class Clustering:
    rare: int = 10  # a word seen at most this often is clustered
    classes: int = 5  # for each language


class _ContextCounts:
    """Bigram counts for one side, left or right, of each word and each cluster."""

    def __init__(self, words: Ids, others: Ids, counts: Ids, classes: Ids, clusters: int) -> None:
        order = np.argsort(words, kind="stable")
        self._others, self._counts = others[order], counts[order]
        self._offsets = np.searchsorted(words[order], np.arange(len(classes) + 1))
        self.table = np.zeros((classes.max() + clusters + 1, clusters))  # [classes, clusters]
        is_clustered = classes[words] < clusters
        cells = classes[others[is_clustered]], classes[words[is_clustered]]
        np.add.at(self.table, cells, counts[is_clustered])

    def neighbours(self, word: int, classes: Ids) -> tuple[Ids, Scores]:
        span = slice(self._offsets[word], self._offsets[word + 1])
        neighbours, inverse = np.unique(classes[self._others[span]], return_inverse=True)
        return neighbours, np.bincount(inverse, self._counts[span]).astype(np.float64)


def cluster(text: Text, settings: Clustering) -> Ids:
    """Give each token a class, within its language, numbered in the vocabulary's order."""
    vocabulary, counts, size = text.vocabulary, text.counts, len(text.vocabulary)
    is_rare = (counts > 0) & (counts <= settings.rare) & ~vocabulary.is_unknown
    is_rare[: END_ID + 1] = False
    rare = np.flatnonzero(is_rare)
    rare = rare[np.argsort(-counts[rare], kind="stable")]
    firsts = vocabulary.labels.clip(min=0) * settings.classes  # of each language's clusters
    clusters = firsts.max() + settings.classes
    classes = (clusters + np.cumsum(~is_rare) - 1).astype(np.int32)
    classes[rare] = firsts[rare] + np.arange(len(rare)) % settings.classes

    bigrams = count_ngrams(text.ids, size, 2)[1]
    left, right = (part.astype(np.int32) for part in np.divmod(bigrams.keys, size))
    is_used = (left != right) & (is_rare[left] | is_rare[right])
    left, right, weights = left[is_used], right[is_used], bigrams.counts[is_used]
    sides = [
        _ContextCounts(a, b, weights, classes, clusters) for a, b in ((left, right), (right, left))
    ]
    totals = np.bincount(classes[rare], counts[rare], clusters).astype(np.float64)

    for _ in range(_MAX_PASSES):
        before = classes[rare]
        for word in rare.tolist():
            options = slice(firsts[word], firsts[word] + settings.classes)
            _exchange(word, counts[word], options, classes, sides, totals)
        if (classes[rare] != before).sum() <= _SETTLED * len(rare):
            break
    _, founders, numbers = np.unique(classes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(founders))[numbers].astype(np.int32)


def _exchange(
    word: int, count: int, options: slice, classes: Ids, sides: list[_ContextCounts], totals: Scores
) -> None:
    """Take a word out of its cluster, and put it where the class bigrams gain most."""
    neighbours = [side.neighbours(word, classes) for side in sides]

    def add(sign: int) -> None:
        current = classes[word]
        totals[current] += sign * count
        for side, opposite, (adjacent, counts) in zip(sides, sides[::-1], neighbours, strict=True):
            side.table[adjacent, current] += sign * counts
            is_cluster = adjacent < len(totals)
            opposite.table[current, adjacent[is_cluster]] += sign * counts[is_cluster]

    add(-1)
    gains = -2 * _gain(totals[options], np.asarray(count))
    for side, (adjacent, counts) in zip(sides, neighbours, strict=True):
        gains += _gain(side.table[adjacent, options], counts[:, None]).sum(axis=0)
    classes[word] = options.start + gains.argmax()
    add(1)


def _gain(counts: Scores, more: NDArray[np.number]) -> Scores:
    """The rise in n log n."""
    return np.asarray((counts + more) * np.log(counts + more) - counts * np.log(counts.clip(min=1)))
