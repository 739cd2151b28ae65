"""Spelling variants of romanised words, such as `nahi`, `nahin` and `nahee`, by a phonetic key."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from plait.lexicon.romanisation.data import frequencies
from plait.text.languages import LINGUA_FRANCA

_COMMON_IN_ENGLISH = 8e-6  # as a share of all words

# What writers vary freely, in the order in which it is levelled. Aspiration and the consonants that
# tell words apart are kept.
_LEVELLED = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"c+hh?|(?<!^e)x", "c"),
        (r"ph", "f"),
        (r"w", "v"),
        (r"q", "k"),
        (r"z", "j"),
        (r"ee", "i"),
        (r"oo", "u"),
        (r"([a-z])\1+", r"\1"),
        (r"(?<=[aeiou])y(?=[ei])", ""),  # liye and lie
        (r"(?<=[eiou])n$|(?<=^ha)n$|(?<=aha)n$", ""),  # a last vowel's nasal: nahin, yahan
        (r"(?<=[aeo])h$", ""),  # yeh, toh
        (r"(?<=.)(?:ai|ay|ei|ey)$|ai|ei", "e"),
        (r"a(?=h[^aeiou])", "e"),  # pahle and pehle
        (r"au|ou", "o"),
        (r"^hu(?=m)", "ha"),
        (r"(?<=^b)[ao]h[aou](?=t$)", "ahu"),
        (r"(?<=[aeiou][^aeiou])a(?=[^aeiou][aeiou])", ""),  # a silent schwa: karana and karna
    ]
]


def spelling_variants(words: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each word that is another spelling of an earlier one, with that one.

    Two common English words, such as `sleep` and `slip`, are never taken for one.
    """
    earlier: dict[str, str] = {}
    for word in words:
        if word.isascii() and word.isalpha():
            first = earlier.setdefault(spelling_key(word), word)
            if first != word and not (_is_english(first) and _is_english(word)):
                yield word, first


@lru_cache(maxsize=100_000)
def spelling_key(word: str) -> str:
    """What the spellings of one word have in common. `word` is in lower case."""
    for pattern, plain in _LEVELLED:
        word = pattern.sub(plain, word)
    return word


def _is_english(word: str) -> bool:
    return frequencies(LINGUA_FRANCA).get(word, 0.0) > _COMMON_IN_ENGLISH
