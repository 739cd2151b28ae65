"""Back-off n-gram models, held as one sorted array for each order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from plait.lm.model import LanguageModel, Scores
from plait.lm.vocabulary import START_ID, Ids, LmVocabulary

Keys = NDArray[np.int64]
Logs = NDArray[np.float32]
History = tuple[int, ...]  # the indices of the last 1, 2, ... tokens in their levels

MISSING = -1
NEVER = -99 * float(np.log(10))  # ARPA's stand-in for the logarithm of zero
_TINY = 1e-12


@dataclass(frozen=True)
class Level:
    """The n-grams of one order."""

    keys: Keys  # sorted: the context's index in the level below * vocabulary size + the word
    log_probabilities: Logs
    backoffs: Logs  # empty in the top level


def search(keys: Keys, wanted: Keys) -> Keys:
    """Indices into sorted `keys`, or `MISSING`."""
    if not len(keys):
        return np.full(len(wanted), MISSING)
    indices, ranks = np.empty(len(wanted), np.intp), np.argsort(wanted)
    # Searches that come in order stay in the processor's cache, which more than pays for the sort.
    indices[ranks] = np.searchsorted(keys, wanted[ranks]).clip(max=len(keys) - 1)
    return np.where(keys[indices] == wanted, indices, MISSING)


class NgramModel(LanguageModel[History]):
    def __init__(self, vocabulary: LmVocabulary, levels: Sequence[Level]) -> None:
        self.vocabulary = vocabulary
        self.levels = tuple(levels)
        self.order = len(levels)
        self._size = len(vocabulary)

    def start(self) -> History:
        return self.after(START_ID)

    def after(self, word: int) -> History:
        """The state in which nothing is known of what came before the word."""
        return (word,)[: self.order - 1]

    def step(self, state: History, word: int) -> tuple[float, History]:
        score, history = self.levels[0].log_probabilities.item(word), [word]
        for below, level, context in zip(self.levels, self.levels[1:], state, strict=False):
            key = context * self._size + word
            index = int(level.keys.searchsorted(key))
            if index < len(level.keys) and level.keys.item(index) == key:
                score = level.log_probabilities.item(index)
            else:
                index = MISSING
                score += below.backoffs.item(context) if context != MISSING else 0.0
            history.append(index)
        return score, tuple(history[: self.order - 1])

    def distribution(self, state: History) -> Scores:
        scores = self.levels[0].log_probabilities.astype(np.float64)
        for below, level, context in zip(self.levels, self.levels[1:], state, strict=False):
            if context != MISSING:
                base = context * self._size
                span = slice(*level.keys.searchsorted([base, base + self._size]))
                scores += below.backoffs[context]
                scores[level.keys[span] - base] = level.log_probabilities[span]
        scores[START_ID] = -np.inf
        return np.exp(scores)

    def score_ids(self, ids: Ids) -> Scores:
        scores = self.levels[0].log_probabilities[ids].astype(np.float64)
        indices = ids.astype(np.int64)
        for order in range(2, self.order + 1):
            contexts = np.where(ids == START_ID, MISSING, np.roll(indices, 1))
            indices = self._extend(scores, order, contexts, ids)
        return np.where(ids == START_ID, 0.0, scores)

    def score_rows(self, rows: Ids) -> Scores:
        """The last token of each row, given the others."""
        words = rows[:, -1]
        scores = self.levels[0].log_probabilities[words].astype(np.float64)
        for order in range(2, min(self.order, rows.shape[1]) + 1):
            self._extend(scores, order, self.find(rows[:, -order:-1]), words)
        return scores

    def find(self, rows: Ids) -> Keys:
        """The index of each n-gram in its level, or `MISSING`."""
        indices = rows[:, 0].astype(np.int64)
        for level, words in zip(self.levels[1:], rows.T[1:], strict=False):
            indices = search(level.keys, indices * self._size + words)
        return indices

    def rows(self, order: int, which: slice = slice(None)) -> Ids:
        """The tokens of a level's n-grams, as [n-grams, order]."""
        keys = self.levels[order - 1].keys[which]
        rows = np.empty((len(keys), order), np.int32)
        for column in reversed(range(order)):
            contexts, rows[:, column] = np.divmod(keys, self._size)
            if column:
                keys = self.levels[column - 1].keys[contexts]
        return rows

    def contexts(self, order: int) -> Keys:
        return self.levels[order - 1].keys // self._size

    def leftovers(self, order: int, lower: Scores) -> tuple[Scores, Scores]:
        """What a level's n-grams leave of each context's probability, and of the `lower` ones."""
        contexts, count = self.contexts(order), len(self.levels[order - 2].keys)
        scores = self.levels[order - 1].log_probabilities.astype(np.float64)
        left, right = (1 - np.bincount(contexts, np.exp(p), count) for p in (scores, lower))
        return left.clip(min=_TINY), right.clip(min=_TINY)

    def _extend(self, scores: Scores, order: int, contexts: Keys, words: Ids) -> Keys:
        """Bring the scores up to one more order, and return the indices of the n-grams."""
        level, has_context = self.levels[order - 1], contexts != MISSING
        indices = search(level.keys, contexts * self._size + words)
        scores[has_context] += self.levels[order - 2].backoffs[contexts[has_context]]
        scores[indices != MISSING] = level.log_probabilities[indices[indices != MISSING]]
        return indices


def with_backoffs(vocabulary: LmVocabulary, listed: Sequence[tuple[Keys, Logs]]) -> NgramModel:
    """The model with these n-grams and scores, and the back-off weights that make it sum to one."""
    levels = [Level(keys, scores, np.zeros(0, np.float32)) for keys, scores in listed]
    for order in range(2, len(levels) + 1):
        model = NgramModel(vocabulary, levels)
        left, lower = model.leftovers(order, model.score_rows(model.rows(order)[:, 1:]))
        backoffs = np.log(left / lower).astype(np.float32)
        levels[order - 2] = replace(levels[order - 2], backoffs=backoffs)
    return NgramModel(vocabulary, levels)
