"""Linear interpolation of any models, over the union of their vocabularies."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plait.errors import UsageError
from plait.lm.model import LanguageModel, Scores
from plait.lm.ngram import NEVER, NgramModel, with_backoffs
from plait.lm.text import Text
from plait.lm.vocabulary import END_ID, START_ID, UNKNOWN, Ids, LmVocabulary, Scheme, Units
from plait.text.tagger import spelling_odds
from plait.text.tokens import Tokenizer

States = tuple[Hashable, ...]
_EM_STEPS = 200


class Mixture(LanguageModel[States]):
    """The words that a component lacks share the probability of its unknown token."""

    def __init__(
        self,
        components: Sequence[LanguageModel[Any]],
        weights: ArrayLike | None = None,
        vocabulary: LmVocabulary | None = None,
    ) -> None:
        self.components = tuple(components)
        given = np.ones(len(components)) if weights is None else np.asarray(weights, np.float64)
        self.weights: Scores = given / given.sum()
        self.vocabulary = vocabulary or union([model.vocabulary for model in components])
        # Both are [components, tokens].
        self._ids = np.stack([model.vocabulary.indices(self.vocabulary) for model in components])
        self._shares = np.stack([1 / np.bincount(ids)[ids] for ids in self._ids])

    def fitted(self, text: Text) -> "Mixture":
        """With the weights that make the text likeliest, unknown words apart."""
        ids = text.ids_in(self.vocabulary)
        is_scored = (ids != START_ID) & ~self.vocabulary.is_unknown[ids]
        probabilities = self._probabilities(ids)[:, is_scored]
        weights = np.full(len(self.components), 1 / len(self.components))
        for _ in range(_EM_STEPS):
            weights *= (probabilities / (weights @ probabilities)).mean(axis=1)
        return Mixture(self.components, weights, self.vocabulary)

    def start(self) -> States:
        return tuple(model.start() for model in self.components)

    def step(self, state: States, word: int) -> tuple[float, States]:
        parts = zip(self.components, state, self._ids[:, word].tolist(), strict=True)
        scores, states = zip(*(model.step(before, i) for model, before, i in parts), strict=True)
        with np.errstate(divide="ignore"):
            return float(np.log(self.weights @ (np.exp(scores) * self._shares[:, word]))), states

    def distribution(self, state: States) -> Scores:
        parts = zip(self.components, state, self._ids, strict=True)
        probabilities = np.stack([model.distribution(before)[ids] for model, before, ids in parts])
        return np.asarray(self.weights @ (probabilities * self._shares))

    def score_ids(self, ids: Ids) -> Scores:
        with np.errstate(divide="ignore"):
            return np.where(ids == START_ID, 0.0, np.log(self.weights @ self._probabilities(ids)))

    def merged(self) -> NgramModel:
        """One back-off model: exact for the n-grams that any component lists, and close beyond."""
        models = [m.merged() if isinstance(m, Mixture) else m for m in self.components]
        ngrams = [model for model in models if isinstance(model, NgramModel)]
        if len(ngrams) < len(models):
            raise UsageError("only a mixture of n-gram models can become one ARPA file or FST")
        size = len(self.vocabulary)
        words = [self.vocabulary.indices(model.vocabulary) for model in ngrams]
        listed = [(np.arange(size), np.zeros(size, np.float32))]
        rows, numbers = np.arange(size, dtype=np.int32)[:, None], list(words)
        for order in range(1, max(model.order for model in ngrams) + 1):
            if order > 1:
                component_keys = {
                    i: numbers[i][model.contexts(order)].astype(np.int64) * size
                    + words[i][model.levels[order - 1].keys % len(model.vocabulary)]
                    for i, model in enumerate(ngrams)
                    if model.order >= order
                }
                keys = np.unique(np.concatenate(list(component_keys.values())))
                for i, wanted in component_keys.items():
                    numbers[i] = np.searchsorted(keys, wanted).astype(np.int32)
                rows = np.column_stack([rows[keys // size], keys % size]).astype(np.int32)
                listed.append((keys, np.zeros(len(keys), np.float32)))
            parts = zip(ngrams, self._ids, strict=True)
            probabilities = np.exp([model.score_rows(ids[rows]) for model, ids in parts])
            mixed = self.weights @ (probabilities * self._shares[:, rows[:, -1]])
            listed[-1][1][:] = np.where(rows[:, -1] == START_ID, NEVER, np.log(mixed))
        return with_backoffs(self.vocabulary, listed)

    def _probabilities(self, ids: Ids) -> Scores:
        parts = zip(self.components, self._ids, strict=True)
        probabilities = np.exp([model.score_ids(mapping[ids]) for model, mapping in parts])
        return np.asarray(probabilities * self._shares[:, ids])


def _common_scheme(vocabularies: Sequence[LmVocabulary], languages: tuple[str, ...]) -> Scheme:
    """Han by character and by word are the same units for a model that knows no Han."""
    decisive = [v for v in vocabularies if v.scheme.units == Units.SUBWORDS or v.has_han]
    schemes = [v.scheme for v in decisive or vocabularies[:1]]
    has_subwords = {v.scheme.units == Units.SUBWORDS for v in vocabularies}
    if len({(scheme.units, scheme.pieces) for scheme in schemes}) > 1 or len(has_subwords) > 1:
        raise UsageError(
            "the models cut text into different units; train one with the other as its --vocabulary"
        )
    codes = chain(*(v.scheme.languages for v in vocabularies), languages)
    # Beside an older model, text is read as that one has always read it.
    tokenizers = [vocabulary.scheme.tokenizer for vocabulary in vocabularies]
    tokenizer = Tokenizer(
        "".join(t.letters for t in tokenizers), min(t.version for t in tokenizers)
    )
    return replace(schemes[0], languages=tuple(dict.fromkeys(codes)), tokenizer=tokenizer)


def union(vocabularies: Sequence[LmVocabulary], languages: tuple[str, ...] = ()) -> LmVocabulary:
    """In all their languages and these, spelled for those."""
    scheme = _common_scheme(vocabularies, languages)
    is_split = any(UNKNOWN not in vocabulary for vocabulary in vocabularies)
    tokens = dict.fromkeys(scheme.unknowns if is_split else [UNKNOWN])
    # Models that name their languages go first, and lend them to the words of the others.
    for vocabulary in sorted(vocabularies, key=lambda vocabulary: not vocabulary.scheme.languages):
        for index, (word, language) in enumerate(vocabulary.pairs):
            if index > END_ID and not vocabulary.is_unknown[index]:
                word = (
                    word.casefold() if vocabulary.find(word.casefold(), language) == index else word
                )
                if language is None and len(writers := scheme.writers(word)) == 1:
                    language = writers[0]
                elif language is None and writers:
                    if any(scheme.spell(word, code) in tokens for code in scheme.languages):
                        continue
                    language = scheme.languages[np.argmax(spelling_odds(word, scheme.languages))]
                tokens[scheme.spell(word, language)] = None
    return LmVocabulary(scheme, tokens)
