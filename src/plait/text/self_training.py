"""A self-trained tagger, for a corpus in which one language has no word list.

It starts from the words that no list holds. Each round fits a letter model to the words that were
given to that language, and gives each word to whichever language then explains it best.
"""

import math
import random
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

from plait.text.languages import find_language
from plait.text.spelling import LetterModel, has_full_word_list, spelling
from plait.text.tagger import fits
from plait.types.spans import MIXED

_ROUNDS, _FOLDS = 3, 5
_MIN_STEM, _MIN_AFFIX, _MIN_AFFIX_COUNT = 4, 2, 3
_MIN_WORDS, _MAX_WORDS = 200, 12_000  # to learn the spelling from
_MIXED_WEIGHT = 3.0


def unlisted_language(languages: Sequence[str]) -> str | None:
    """The one language, if there is just one, that neither a word list nor its script tells."""
    unlisted = [code for code in languages if not spelling(code).has_words]
    if len(unlisted) != 1:
        return None
    scripts = set(find_language(unlisted[0]).scripts)
    shared = (scripts & set(find_language(c).scripts) for c in languages if has_full_word_list(c))
    return unlisted[0] if any(shared) else None


def pseudo_labels(
    words: Collection[str], languages: tuple[str, ...], unlisted: str
) -> dict[str, str]:
    """Label each word type with a language or `mixed`. `unlisted` is the one with no word list.

    With too few words to learn from, it gives none.
    """
    listed = [code for code in languages if code != unlisted]
    labels = {
        word: unlisted if not any(spelling(code).frequency(word) for code in listed) else ""
        for word in random.Random(0).sample(sorted(words), len(words))
    }
    if Counter(labels.values())[unlisted] < _MIN_WORDS:
        return {}
    for _ in range(_ROUNDS):
        affixes = _affixes(
            [word for word, code in labels.items() if code in (unlisted, MIXED)], labels
        )
        numbered = list(enumerate(labels.items()))
        for fold in range(_FOLDS):  # cross-validated, or each word would confirm its label
            training = (w for n, (w, c) in numbered if c == unlisted and n % _FOLDS != fold)
            letters = LetterModel(islice(training, _MAX_WORDS))
            for _, (word, _) in numbered[fold::_FOLDS]:
                scores = {code: spelling(code).log_probability(word) for code in listed}
                scores |= {
                    unlisted: letters.log_probability(word),
                    MIXED: _mixed_log_probability(word, listed, affixes),
                }
                barred = {
                    c for c, ok in zip(languages, fits(word, languages), strict=True) if not ok
                }
                labels[word] = max(scores, key=lambda c: -math.inf if c in barred else scores[c])
    return labels


def _affixes(words: Sequence[str], known: Collection[str]) -> dict[str, float]:
    """The shares of what these words add to another word of the corpus: `-kuna`, or `ama-`."""
    counts = Counter(affix for word in words for stem, affix in _cuts(word) if stem in known)
    return {a: count / counts.total() for a, count in counts.items() if count >= _MIN_AFFIX_COUNT}


def _cuts(word: str) -> list[tuple[str, str]]:
    sizes = range(_MIN_STEM, len(word) - _MIN_AFFIX + 1)
    ways = (((word[:n], f"-{word[n:]}"), (word[-n:], f"{word[:-n]}-")) for n in sizes)
    return [cut for pair in ways for cut in pair]


def _mixed_log_probability(word: str, languages: Sequence[str], affixes: dict[str, float]) -> float:
    """The log probability of a listed word with such an affix."""
    share = sum(
        spelling(code).frequency(stem) * affixes.get(affix, 0)
        for stem, affix in _cuts(word)
        for code in languages
    )
    return math.log(_MIXED_WEIGHT * share) if share else -math.inf
