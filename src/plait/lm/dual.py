"""The dual language model of Garg et al.: a model for each language, which take turns."""

import math
from collections.abc import Sequence

import numpy as np

from plait.corpus.text_sources import TextSource
from plait.errors import FileError, UsageError
from plait.lm.mixture import Mixture
from plait.lm.model import LanguageModel, Scores
from plait.lm.ngram import History, NgramModel
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.text import Text
from plait.lm.vocabulary import END_ID, NO_LANGUAGE, START_ID, SWITCH, Ids, LmVocabulary
from plait.text.languages import language_name

SWITCH_ID = 2  # in each half
DualState = tuple[int, History]  # the active half, or `NO_LANGUAGE` at the start


class DualModel(LanguageModel[DualState]):
    """Each half sees a run of the other language as one `<sw>`, and has its own `<unk>`."""

    def __init__(self, halves: Sequence[NgramModel]) -> None:
        self.halves = tuple(halves)
        words = [half.vocabulary.tokens[SWITCH_ID + 1 :] for half in halves]
        self.vocabulary = LmVocabulary(halves[0].vocabulary.scheme, [*words[0], *words[1]])
        sizes = [len(tokens) for tokens in words]
        self._sides = np.repeat([NO_LANGUAGE, 0, 1], [2, *sizes])
        local = [np.arange(2), *(np.arange(size) + SWITCH_ID + 1 for size in sizes)]
        self._local = np.concatenate(local).astype(np.int32)
        # A turn holds at least one word, so what `<sw>` and `</s>` would get there is shared out.
        self._start_scale = -math.log(sum(_words(half, START_ID).sum() for half in halves))
        self._entry_scales = np.array([-np.log(_words(half, SWITCH_ID).sum()) for half in halves])

    def start(self) -> DualState:
        return NO_LANGUAGE, ()

    def step(self, state: DualState, word: int) -> tuple[float, DualState]:
        (current, history), side = state, self._sides.item(word)
        if side == NO_LANGUAGE:
            if current == NO_LANGUAGE:
                return -math.inf, state
            side = current
        half, cost = self.halves[side], 0.0
        if current == NO_LANGUAGE:
            cost, history = self._start_scale, half.start()
        elif side != current:
            cost = self.halves[current].step(history, SWITCH_ID)[0] + self._entry_scales.item(side)
            history = half.after(SWITCH_ID)
        score, history = half.step(history, self._local.item(word))
        return cost + score, (side, history)

    def distribution(self, state: DualState) -> Scores:
        current, history = state
        if current == NO_LANGUAGE:
            words = [_words(half, START_ID) * math.exp(self._start_scale) for half in self.halves]
            return np.concatenate([[0, 0], *words])
        probabilities = self.halves[current].distribution(history)
        words = [
            probabilities[SWITCH_ID + 1 :]
            if side == current
            else probabilities[SWITCH_ID] * self.entry(side)
            for side in (0, 1)
        ]
        return np.concatenate([probabilities[:SWITCH_ID], *words])

    def entry(self, side: int) -> Scores:
        """The probabilities of a half's words, after a switch to it."""
        return _words(self.halves[side], SWITCH_ID) * math.exp(self._entry_scales[side])

    def score_ids(self, ids: Ids) -> Scores:
        sides, scores = self._sides[ids], np.zeros(len(ids))
        before = np.roll(sides, 1)
        for side, half in enumerate(self.halves):
            half_ids, is_kept = _projected(self._local[ids], sides, side)
            half_scores = np.zeros(len(ids))
            half_scores[is_kept] = half.score_ids(half_ids)
            # Its own words, and the switch or the end that follows one of them.
            scores += np.where((sides == side) | (before == side), half_scores, 0.0)
            scores[(sides == side) & (before == 1 - side)] += self._entry_scales[side]
        is_first = np.roll(ids, 1) == START_ID
        scores[is_first] += np.where(ids[is_first] == END_ID, -np.inf, self._start_scale)
        return scores


def check_both_languages(text: Text, source: TextSource) -> None:
    codes = text.vocabulary.scheme.languages
    if len(codes) != 2:
        raise UsageError("a dual model is for two languages, as in --languages zh,en")
    is_used = (text.counts > 0) & ~text.vocabulary.is_unknown
    for side, code in enumerate(codes):
        if side not in text.vocabulary.labels[is_used]:
            name = language_name(code)
            raise FileError(f"{source}: has no {name} words, and a dual model needs both languages")


def train_dual(
    text: Text, settings: NgramSettings, monolingual: Text | None = None, dev: Text | None = None
) -> DualModel:
    """All the texts have one vocabulary. Each half is interpolated with what is monolingual."""
    halves = []
    for side in (0, 1):
        half_text = _half(text, side)
        halves.append(estimate(half_text, settings, [SWITCH_ID]))
        if monolingual and ((extra := _half(monolingual, side)).ids > SWITCH_ID).any():
            extra = extra.select(np.maximum.reduceat(extra.ids, extra.starts) > SWITCH_ID)
            background = estimate(extra, settings, [SWITCH_ID])
            rest, held_out = (half_text, _half(dev, side)) if dev else half_text.split()
            trial = Mixture(
                [estimate(rest, settings, [SWITCH_ID]), background], None, half_text.vocabulary
            )
            weights = trial.fitted(held_out).weights
            halves[side] = Mixture(
                [halves[side], background], weights, half_text.vocabulary
            ).merged()
    return DualModel(halves)


def _words(half: NgramModel, after: int) -> Scores:
    return half.distribution(half.after(after))[SWITCH_ID + 1 :]


def _half(text: Text, side: int) -> Text:
    labels, tokens = text.vocabulary.labels, text.vocabulary.tokens
    members = np.flatnonzero(labels == side)
    vocabulary = LmVocabulary(text.vocabulary.scheme, [SWITCH, *(tokens[i] for i in members)])
    local = np.arange(len(labels), dtype=np.int32)
    local[members] = np.arange(len(members)) + SWITCH_ID + 1
    return Text(vocabulary, _projected(local[text.ids], labels[text.ids], side)[0])


def _projected(ids: Ids, sides: Ids, side: int) -> tuple[Ids, np.ndarray]:
    """One half's view, with a `<sw>` for each run of the other; and the positions that it keeps."""
    is_other = sides == 1 - side
    is_kept = ~(is_other & np.roll(is_other, 1))
    return np.where(is_other, np.int32(SWITCH_ID), ids)[is_kept], is_kept
