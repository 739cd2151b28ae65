"""Shallow fusion with a language model whose units are not Whisper's tokens.

A word earns the log ratio of its probability to that under a background model, or nothing if it is
less likely than that. So leaving words out gains nothing, and an unknown word costs nothing. The
background stands for Whisper's internal language model, and has a fixed cost for each token: the
more tokens Whisper needs for a word, the less it knows the word, and the more help it gets.

An unfinished word earns a look-ahead score, which is taken back if the word ends otherwise.
"""

import codecs
import math
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from plait.engines.whisper.backend.decoder import Tokens
from plait.engines.whisper.backend.frames import Floats
from plait.engines.whisper.processors.prefix_tree import PrefixTree, folded, spelling
from plait.engines.whisper.search import BeamHypothesis
from plait.engines.whisper.vocabulary import Vocabulary
from plait.lm import LanguageModel
from plait.lm import vocabulary as lm
from plait.lm.ngram import with_backoffs
from plait.lm.rescoring import Rescorer
from plait.lm.units import WORD_START
from plait.lm.vocabulary import Units

DEFAULT_WEIGHT = 0.45

# Only Whisper's best tokens are scored, and the rest are ruled out.
_PRE_BEAM_SIZE = 30
_PRE_BEAM_THRESHOLD = 12.0  # nats

_FEW_WORDS = 8  # under a prefix; look-ahead scores so few in their context, and more as unigrams
_CAPITALS_SHARE = 0.3
_CACHED_STEPS = 4096


class Background(NamedTuple):
    """In nats. With higher costs, the search writes words that were not said."""

    token_cost: float = 3.5
    max_word_cost: float = 14.0

    def log_ratio(self, log_probability: float, tokens: float) -> float:
        return max(0.0, log_probability + min(self.token_cost * tokens, self.max_word_cost))


class _Path(NamedTuple):
    """One way to cut the text so far into the model's words."""

    bonus: float  # of the finished words
    state: Hashable  # the model's, after them
    prefix: bytes = b""  # of the unfinished word, after a space unless it continues another
    tokens: float = 0.0  # how many of Whisper's the prefix took


class _Paths(NamedTuple):
    settled: _Path  # the best up to the last place where a word could end
    unfinished: tuple[_Path, ...]  # those that are inside the prefix tree
    is_at_space: bool
    partial: bytes = b""  # the first bytes of a character


class TextScorer:
    """Scores text as it grows, by token passing over a prefix tree of the model's vocabulary."""

    def __init__(self, model: LanguageModel[Any], background: Background) -> None:
        self._log_ratio = background.log_ratio
        vocabulary = model.vocabulary
        self._has_subwords = vocabulary.scheme.units == Units.SUBWORDS
        spellings = {}
        for index in map(vocabulary.index, vocabulary.words):
            word = vocabulary.pairs[index][0]
            is_first = word.startswith(WORD_START) or not self._has_subwords
            if letters := spelling(word):
                spellings[index] = (" " * is_first + letters).encode()
        self._tree = PrefixTree(spellings)
        self._step = lru_cache(_CACHED_STEPS)(model.step)
        self._look_ahead = lru_cache(_CACHED_STEPS)(self._prefix_score)
        self._unknowns: list[int] = np.flatnonzero(vocabulary.is_unknown).tolist()
        # After an unknown word, any kind of model has little but its unigrams to go by.
        contexts = [model.step(model.start(), unknown)[1] for unknown in self._unknowns]
        unigrams = np.mean([model.distribution(state) for state in contexts], axis=0)
        self._cumulative = np.append(0, unigrams[self._tree.words].cumsum())
        start = _Path(0.0, model.start())
        self.start = _Paths(start, (start._replace(prefix=b" "), start), is_at_space=True)

    def extended(self, paths: _Paths, piece: bytes) -> _Paths:
        data = paths.partial + piece
        text, used = codecs.utf_8_decode(data, "ignore")
        text = folded(text)
        # The token, and the one that began the first character, are shared among the letters.
        share = (1 + bool(paths.partial)) / max(1, len(text) - text.count(" "))
        if (
            piece.isupper() and len(text.strip()) > 1
        ):  # or capitals would gain by taking more tokens
            share *= _CAPITALS_SHARE
        for character in text:
            paths = self._after(paths, character.encode(), share * (character != " "))
        return paths._replace(partial=data[used:])

    def bonus(self, paths: _Paths) -> float:
        """With look-ahead. Part of a character may continue the word, end it or start another."""
        partial = paths.partial
        options = [paths, self._after(paths, b" ")] if partial else [paths]
        # An unfinished word is expected to take one more token.
        expected = [
            bonus + self._log_ratio(self._look_ahead(state, prefix + partial), tokens + 1)
            for option in options
            for bonus, state, prefix, tokens in option.unfinished
            if prefix.strip() or partial
        ]
        return max([options[-1].settled.bonus, *expected])

    def final_bonus(self, paths: _Paths) -> float:
        return self._after(paths, b" ").settled.bonus

    def _after(self, paths: _Paths, character: bytes, share: float = 0.0) -> _Paths:
        settled, unfinished, was_at_space, _ = paths
        is_space = character == b" "
        if is_space and was_at_space:
            return paths
        if not was_at_space and (is_space or self._has_subwords):
            settled = self._best_finished(paths)
            unfinished += (settled,)
        kept = [
            _Path(bonus, state, prefix + character, tokens + share)
            for bonus, state, prefix, tokens in unfinished
            if (words := self._tree.under(prefix + character)).start < words.stop
        ]
        if is_space and self._has_subwords:  # a word's start may be a subword of its own
            kept.append(settled)
        return _Paths(settled, tuple(kept), is_space)

    def _best_finished(self, paths: _Paths) -> _Path:
        """The best path on which a word ends here. It may be an unknown one."""
        finished = []
        for path in paths.unfinished:
            for word in self._tree.words[self._tree.at(path.prefix)].tolist():
                score, state = self._step(path.state, word)
                finished.append(_Path(path.bonus + self._log_ratio(score, path.tokens), state))
        steps = (self._step(paths.settled.state, unknown) for unknown in self._unknowns)
        finished.append(_Path(paths.settled.bonus, max(steps, key=lambda step: step[0])[1]))
        return max(finished, key=lambda path: path.bonus)

    def _prefix_score(self, state: Hashable, prefix: bytes) -> float:
        """The log probability that the next word starts with the prefix."""
        under = self._tree.under(prefix)
        if len(words := self._tree.words[under]) <= _FEW_WORDS:
            probability = sum(math.exp(self._step(state, word)[0]) for word in words.tolist())
        else:
            probability = self._cumulative.item(under.stop) - self._cumulative.item(under.start)
        return math.log(probability) if probability else -math.inf


class ShallowFusion:
    """Goes after the processors that score every token, since it rules out all but the best."""

    def __init__(self, vocabulary: Vocabulary, scorer: TextScorer, weight: float) -> None:
        self._vocabulary = vocabulary
        self._scorer = scorer
        self._weight = weight
        self._paths: dict[int, dict[Tokens, _Paths]] = {}  # by length, for this step and the last

    def __call__(self, hypothesis: BeamHypothesis, scores: Floats) -> None:
        scorer, pieces = self._scorer, self._vocabulary.pieces
        paths = self._paths_of(hypothesis.tokens)
        tokens = np.flatnonzero(scores > scores.max() - _PRE_BEAM_THRESHOLD)
        tokens = tokens[np.argsort(-scores[tokens], kind="stable")[:_PRE_BEAM_SIZE]]
        bonuses = [
            scorer.final_bonus(paths)
            if token == self._vocabulary.end
            else scorer.bonus(scorer.extended(paths, pieces[token]))
            for token in tokens.tolist()
        ]
        fused = scores[tokens] + self._weight * (np.array(bonuses) - scorer.bonus(paths))
        scores.fill(-np.inf)
        scores[tokens] = fused

    def _paths_of(self, tokens: Tokens) -> _Paths:
        paths = self._scorer.start
        if tokens:
            before = self._paths[len(tokens) - 1][tokens[:-1]]
            paths = self._scorer.extended(before, self._vocabulary.pieces[tokens[-1]])
        self._paths.setdefault(len(tokens), {})[tokens] = paths
        self._paths.pop(len(tokens) - 2, None)
        return paths


def unigram_model(probabilities: Mapping[str, float]) -> LanguageModel[Any]:
    words = lm.LmVocabulary(lm.Scheme(), [lm.UNKNOWN, *probabilities])
    scores = np.full(len(words), math.log(min(probabilities.values())), np.float32)
    scores[list(map(words.index, probabilities))] = np.log(list(probabilities.values()))
    return with_backoffs(words, [(np.arange(len(words)), scores)])


@lru_cache(maxsize=1)
def _scorer(model: LanguageModel[Any]) -> TextScorer:
    return TextScorer(model, Background())


def language_model_fusion(vocabulary: Vocabulary, rescorer: Rescorer) -> ShallowFusion:
    return ShallowFusion(vocabulary, _scorer(rescorer.model), rescorer.weight_or(DEFAULT_WEIGHT))
