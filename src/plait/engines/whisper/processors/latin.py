"""Write embedded English words in Latin letters."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from plait.engines.whisper.backend.frames import Floats
from plait.engines.whisper.search import BeamHypothesis
from plait.engines.whisper.vocabulary import CACHED_VOCABULARIES, Vocabulary
from plait.text.languages import LINGUA_FRANCA
from plait.text.spelling import spelling

_LATIN_BONUS = 3.5  # nats
_CONTENT_WORDS = (2e-6, 1e-3)  # their shares of running text
_MIN_LETTERS = 3
_AFTER_LATIN = regex.compile(r"\p{Latin}\P{L}*$")


@dataclass(frozen=True)
class LatinPreference:
    """A bonus for an English word in Latin letters, which Whisper would rather transliterate.

    Only content words get it, and only at a switch, so a translation gains next to nothing.
    """

    vocabulary: Vocabulary

    def __call__(self, hypothesis: BeamHypothesis, scores: Floats) -> None:
        if not _AFTER_LATIN.search(self.vocabulary.text(hypothesis.tokens[-4:])):
            scores[_english_words(self.vocabulary)] += _LATIN_BONUS


@lru_cache(CACHED_VOCABULARIES)
def _english_words(vocabulary: Vocabulary) -> NDArray[np.intp]:
    rarest, commonest = _CONTENT_WORDS
    frequency = spelling(LINGUA_FRANCA).frequency

    def is_word(piece: bytes) -> bool:
        is_whole = piece[:1] == b" " and piece[1:].isalpha() and len(piece) > _MIN_LETTERS
        return is_whole and rarest < frequency(piece[1:].decode().lower()) < commonest

    return np.flatnonzero(vocabulary.where(is_word))
