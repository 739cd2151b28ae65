"""A prefix tree over the bytes of words, whatever their letter case, punctuation or tokens."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cache

import numpy as np

from plait.text.tokens import MODEL_TOKENIZER


@cache
def _folded(character: str) -> str:
    if unicodedata.category(character) == "Cf":  # such as a zero-width joiner
        return ""
    letters = "".join(MODEL_TOKENIZER.tokens(character))
    return f" {letters} " if MODEL_TOKENIZER.is_unspaced(letters) else letters or " "


def folded(text: str) -> str:
    """Normalised a character at a time, with a space wherever a word can end.

    That is at punctuation, and around each character of a script that is written without spaces.
    """
    return "".join(map(_folded, text))


def spelling(text: str) -> str:
    """Folded, with one space between the words and none around them."""
    return " ".join(folded(unicodedata.normalize("NFKC", text)).split())


class PrefixTree:
    """Held as a sorted list, in which the words under a node are a slice."""

    def __init__(self, spellings: Mapping[int, bytes]) -> None:
        """`spellings` are by the words' indices. Several words may have the same."""
        order = sorted(spellings, key=spellings.__getitem__)
        self.words = np.array(order, np.intp)
        self._spellings = [spellings[word] for word in order]

    def under(self, prefix: bytes) -> slice:
        """Where the words that start with the prefix are in `words`."""
        return self._between(prefix, prefix + b"\xff")  # a byte that UTF-8 never has

    def at(self, prefix: bytes) -> slice:
        """Where the words that are spelled just so are in `words`."""
        return self._between(prefix, prefix)

    def _between(self, first: bytes, last: bytes) -> slice:
        return slice(bisect_left(self._spellings, first), bisect_right(self._spellings, last))
