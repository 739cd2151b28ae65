"""Word-level language identification for romanised text, where the script tells nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from plait.lexicon.romanisation.romaniser import LISTED, romaniser
from plait.lexicon.romanisation.variants import spelling_key
from plait.text.languages import LINGUA_FRANCA, language_codes, language_tags
from plait.text.script_tags import romanised_codes
from plait.text.spelling import Spelling, spelling
from plait.text.tagger import MAX_SPELLING_EVIDENCE, Potentials, SpellingTagger, Tag, Tagger
from plait.text.tokens import spelling_tokens

_WORDS = 2000  # of a language's list
_FUNCTION_WORD = 1e-3  # the share of running text above which a word is no loan
_LOAN_ODDS = 3.0  # a listed word that is this near to being as common in English is English


@dataclass(frozen=True)
class RomanisedTagger:
    """Weighs a word in Latin letters against each romanised language's word list too."""

    languages: tuple[str, ...]
    romanised: tuple[str, ...]

    def potentials(self, words: Sequence[str]) -> Potentials:
        by_script = SpellingTagger(self.languages).potentials(words)
        everything = np.arange(len(words))
        scores = by_script.scores(everything, np.array([0, len(words)]))
        for index, word in enumerate(words):
            if tokens := _latin_tokens(word):
                fit = np.array([self._fit(tokens, code) for code in self.languages])
                scores[index] = np.maximum(fit - fit.max(), -MAX_SPELLING_EVIDENCE)
        return replace(by_script, scores=lambda ids, _: scores[ids])

    def tag(self, word: str, label: str) -> Tag:
        if label in self.romanised and _latin_tokens(word):
            return Tag(label)
        return SpellingTagger(self.languages).tag(word, label)

    def _fit(self, tokens: list[str], code: str) -> float:
        if code in self.romanised:
            return sum(_spelling(code).log_probability(spelling_key(token)) for token in tokens)
        return sum(map(spelling(code).log_probability, tokens))


def romanised_tagger(languages: str | Iterable[str] | None) -> Tagger | None:
    """A tagger for these languages, if any is named in Latin letters, as `hi-Latn` is."""
    tags = language_tags(languages)
    romanised = romanised_codes(tags)
    return RomanisedTagger(language_codes(tags), romanised) if romanised else None


def _latin_tokens(word: str) -> list[str]:
    tokens = [token for token in spelling_tokens(word) if not token.isdigit()]
    return tokens if all(map(str.isascii, tokens)) else []


@cache
def _spelling(code: str) -> Spelling:
    """By `spelling_key`, so that it knows a word however it is spelled."""
    english, shares = spelling(LINGUA_FRANCA), defaultdict[str, float](float)
    for native, share in _commonest(code):
        word = romaniser(code)(native).lower()
        is_native = share >= min(_LOAN_ODDS * english.frequency(word), _FUNCTION_WORD)
        if is_native and word.isalpha() and not native.isascii():
            shares[spelling_key(word)] += share
    return Spelling(dict(sorted(shares.items(), key=lambda pair: -pair[1])), {})


def _commonest(code: str) -> Iterator[tuple[str, float]]:
    """A language with no list has its customary words, and its neighbour's content words."""
    if listed := spelling(code).frequencies:
        yield from islice(listed.items(), _WORDS)
    else:
        yield from ((word, _FUNCTION_WORD) for word in romaniser(code).customary)
        borrowed = islice(spelling(LISTED).frequencies.items(), _WORDS)
        yield from ((word, share) for word, share in borrowed if share < _FUNCTION_WORD)
