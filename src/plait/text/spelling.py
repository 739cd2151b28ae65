"""A unigram word model for each language, which backs off to a character n-gram model."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib import resources
from itertools import chain, islice

from plait.text.languages import find_language

_ORDER = 4
_ALPHABET_SIZE = 40
_TRAINING_WORDS = 12_000
_CACHED_NGRAMS = 50_000
_SEED_COVERAGE = 0.5  # the share of running text that one of our short lists covers
_BORROWED_SHARE = 0.3
_BORROWED_CEILING = 1e-4  # relatives share their nouns, but not their commonest words


class LetterModel:
    """A character n-gram model with Witten-Bell smoothing."""

    def __init__(self, words: Iterable[str]) -> None:
        self._counts: Counter[str] = Counter()
        for ngram, count in Counter(chain.from_iterable(map(_ngrams, words))).items():
            for start in range(len(ngram)):
                self._counts[ngram[start:]] += count
        self._totals: Counter[str] = Counter()
        self._kinds: Counter[str] = Counter()
        for ngram, count in self._counts.items():
            self._totals[ngram[:-1]] += count
            self._kinds[ngram[:-1]] += 1
        self._last_letter = lru_cache(_CACHED_NGRAMS)(self._score_last_letter)

    def log_probability(self, word: str) -> float:
        return sum(map(self._last_letter, _ngrams(word)))

    def _score_last_letter(self, ngram: str) -> float:
        probability = 1 / _ALPHABET_SIZE
        for start in reversed(range(len(ngram))):
            history = ngram[start:-1]
            if not (kinds := self._kinds.get(history)):
                break
            count = self._counts.get(ngram[start:], 0)
            probability = (count + kinds * probability) / (self._totals[history] + kinds)
        return math.log(probability)


def _ngrams(word: str) -> list[str]:
    """Each letter, and the end of the word, with the letters before it."""
    padded = f" {word} "
    return [padded[end - _ORDER if end > _ORDER else 0 : end] for end in range(2, len(padded) + 1)]


class Spelling:
    def __init__(self, frequencies: Mapping[str, float], borrowed: Mapping[str, float]) -> None:
        self.frequencies = frequencies
        self._borrowed = borrowed
        self.has_words = bool(frequencies or borrowed)
        self._unlisted = max(0.05, 1 - sum(frequencies.values()))
        commonest = list(islice(frequencies, _TRAINING_WORDS))
        self._letters = LetterModel([*commonest, *islice(borrowed, 500, 500 + len(commonest))])

    def frequency(self, token: str) -> float:
        """Its share of running text, or zero if it is not listed."""
        return self.frequencies.get(token, 0.0)

    def log_probability(self, token: str) -> float:
        spelled = math.log(self._unlisted) + self._letters.log_probability(token)
        listed = self.frequency(token)
        listed += _BORROWED_SHARE * min(self._borrowed.get(token, 0.0), _BORROWED_CEILING)
        return max(spelled, math.log(listed)) if listed else spelled


@cache
def spelling(code: str) -> Spelling:
    """A language with no word list finds all letters alike, and wins the words no other wants."""
    relative = find_language(code).relative
    return Spelling(_frequencies(code), _frequencies(relative) if relative else {})


@cache
def has_full_word_list(code: str) -> bool:
    """Asked for a language that it lacks, wordfreq would answer from another."""
    import wordfreq

    return (find_language(code).wordfreq_code or code) in wordfreq.available_languages("small")


def _frequencies(code: str) -> Mapping[str, float]:
    """Commonest first."""
    import wordfreq

    seed = resources.files(__package__) / "wordlists" / f"{code}.txt"
    if seed.is_file():
        lines = seed.read_text(encoding="utf-8").splitlines()
        words = dict.fromkeys(word for line in lines if line[:1] != "#" for word in line.split())
        zipf = [1 / (rank + 10) for rank in range(len(words))]
        scale = _SEED_COVERAGE / sum(zipf)
        return {word: weight * scale for word, weight in zip(words, zipf, strict=True)}
    if has_full_word_list(code):
        return wordfreq.get_frequency_dict(find_language(code).wordfreq_code or code, "small")
    return {}
