"""Contextual biasing: shallow fusion with a unigram model of the keywords.

They share its probability, so each keyword of a very long list gets less of a bonus.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import regex

from plait.engines.whisper.processors.fusion import (
    Background,
    ShallowFusion,
    TextScorer,
    unigram_model,
)
from plait.engines.whisper.processors.prefix_tree import spelling
from plait.engines.whisper.vocabulary import Vocabulary
from plait.types.transcript import Word

MAX_KEYWORDS = 10_000

_WEIGHT = 0.7
_BACKGROUND = Background(token_cost=5.0, max_word_cost=16.0)
# A short list is in the prompt too, and with more of a bonus Whisper would recite it.
_MIN_SHARES = 1000
_CACHED_LISTS = 8  # a server's clients each have their own


def keyword_biasing(vocabulary: Vocabulary, keywords: tuple[str, ...]) -> ShallowFusion:
    return ShallowFusion(vocabulary, _scorer(keywords), _WEIGHT)


def respelled(words: Sequence[Word], keywords: tuple[str, ...]) -> list[Word]:
    """Biasing ignores letter case, so a name such as DuckDB is given its capitals afterwards."""
    names = _names(keywords)
    return [
        replace(word, text=regex.sub(r"\w+", lambda m: names.get(m[0].casefold(), m[0]), word.text))
        for word in words
    ]


@lru_cache(_CACHED_LISTS)
def _names(keywords: tuple[str, ...]) -> dict[str, str]:
    """Those with a capital after a small letter, which cannot be an ordinary word as well."""
    words = regex.findall(r"\w+", " ".join(keywords))
    return {word.casefold(): word for word in words if regex.search(r"\p{Ll}\p{Lu}", word)}


@lru_cache(_CACHED_LISTS)
def _scorer(keywords: tuple[str, ...]) -> TextScorer:
    share = 1 / max(len(keywords), _MIN_SHARES)
    return TextScorer(unigram_model(dict.fromkeys(map(spelling, keywords), share)), _BACKGROUND)
