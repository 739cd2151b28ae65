"""Give every token exactly one of a model's languages, as the dual model needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plait.corpus.tokens import Flags, Indices, Tokens
from plait.lm.vocabulary import NO_LANGUAGE, LmVocabulary, Scheme
from plait.text.languages import UNDETERMINED
from plait.text.tagger import Potentials, SpellingTagger, Tag
from plait.text.tokens import is_number
from plait.types.spans import MIXED

_ENDING = 3  # letters


@dataclass(frozen=True)
class SchemeTagger:
    """The spelling tagger, which is spared its work where the script settles everything."""

    scheme: Scheme

    @property
    def languages(self) -> tuple[str, ...]:
        return self.scheme.languages

    def potentials(self, words: Sequence[str]) -> Potentials:
        if any(len(self.scheme.writers(word)) > 1 and not is_number(word) for word in words):
            return SpellingTagger(self.languages).potentials(words)
        return Potentials((UNDETERMINED,), lambda ids, _: np.zeros((len(ids), 1)), np.zeros((1, 1)))

    def tag(self, word: str, label: str) -> Tag:
        writers = self.scheme.writers(word)
        return Tag(label if label in writers else next(iter(writers), UNDETERMINED))


def languages_of(
    tokens: Tokens, scheme: Scheme, known: LmVocabulary | None
) -> tuple[Indices, Flags]:
    """Indices into the scheme's languages, and which tokens are really in none of them."""
    codes = scheme.languages
    if not codes:
        return np.zeros(len(tokens.ids), np.intp), np.zeros(len(tokens.ids), bool)
    numbers = [codes.index(code) if code in codes else NO_LANGUAGE for code in tokens.languages]
    labels = np.array(numbers, np.intp)[tokens.labels]
    is_mixed = np.array([code == MIXED for code in tokens.languages], bool)[tokens.labels]
    if is_mixed.any():
        labels[is_mixed] = _by_ending(tokens, labels, is_mixed, scheme)
    if known:
        is_guess = (~tokens.is_tagged | is_mixed) & ~tokens.is_neutral
        sole = _sole_languages(tokens.vocabulary, known)[tokens.ids]
        labels = np.where(is_guess & (sole != NO_LANGUAGE), sole, labels)
    is_foreign = (labels == NO_LANGUAGE) & ~tokens.is_neutral
    return _filled(labels, is_foreign | tokens.is_neutral, tokens), is_foreign


def _by_ending(tokens: Tokens, labels: Indices, is_mixed: Flags, scheme: Scheme) -> list[int]:
    """The script of the ending, or else the language in which more words end that way."""
    pairs = np.unique(np.stack([tokens.ids, labels])[:, ~is_mixed], axis=1).T.tolist()
    endings = Counter((tokens.vocabulary[word][-_ENDING:], label) for word, label in pairs)

    def language(word: str) -> int:
        writers = map(scheme.languages.index, scheme.writers(word))
        return max(writers, key=lambda label: endings[word[-_ENDING:], label], default=NO_LANGUAGE)

    return [language(tokens.vocabulary[word]) for word in tokens.ids[is_mixed]]


def _sole_languages(words: Sequence[str], known: LmVocabulary) -> Indices:
    """A word that the model has seen in one language only is in that one."""
    codes, spell = known.scheme.languages, known.scheme.spell
    candidates = [
        [i for i, code in enumerate(codes) if spell(word, code) in known] for word in words
    ]
    return np.array(
        [labels[0] if len(labels) == 1 else NO_LANGUAGE for labels in candidates], np.intp
    )


def _filled(labels: Indices, is_gap: Flags, tokens: Tokens) -> Indices:
    """A gap takes the language before it, or at the start of an utterance the one after."""
    gaps, given = np.flatnonzero(is_gap), np.flatnonzero(~is_gap)
    filled = np.where(is_gap, 0, labels)
    if len(given):
        following = np.searchsorted(given, gaps)
        for neighbour in (following, following - 1):
            sources = given[neighbour.clip(0, len(given) - 1)]
            is_same_utterance = tokens.owners[sources] == tokens.owners[gaps]
            filled[gaps[is_same_utterance]] = labels[sources[is_same_utterance]]
    return filled
