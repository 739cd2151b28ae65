"""The numbers that Kaldi knows the phones by."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import regex
from anyascii import anyascii
from numpy.typing import NDArray

from plait.engines.hybrid.archives import Stretches
from plait.lexicon import Phones, language_of, symbol_of

SILENCE, NOISE = 1, 2  # noise stands for a word without a pronunciation
NOT_SPEECH = f"{SILENCE}:{NOISE}"
_FIRST = 3
_MARKS = regex.compile(r"[\d\p{Lm}\p{M}]")


class WordPosition(IntEnum):
    """A phone's position in its word. Each phone has a number for each position."""

    INSIDE = 0
    FIRST = 1
    LAST = 2
    ALONE = 3


@dataclass(frozen=True)
class PhoneTable:
    phones: Phones

    @property
    def end(self) -> int:
        """The first number that is no phone."""
        return _FIRST + len(WordPosition) * len(self.phones)

    def numbers_of(self, phones: Iterable[str]) -> list[int]:
        """In all their positions."""
        return sorted(self._numbers[phone] + place for phone in phones for place in WordPosition)

    def spell(self, phones: Phones, *, starts: bool = True, ends: bool = True) -> tuple[int, ...]:
        """A word, or a piece of one. A phone that the model lacks gives way to one like it."""
        numbers = [self._number(phone) for phone in phones]
        numbers[0] += WordPosition.FIRST * starts
        numbers[-1] += WordPosition.LAST * ends
        return tuple(numbers)

    def can_spell(self, phones: Phones) -> bool:
        return all(map(self._number, phones))

    def phone(self, number: int) -> str | None:
        return self.phones[(number - _FIRST) // len(WordPosition)] if number >= _FIRST else None

    def language(self, number: int) -> str | None:
        return language_of(phone) if (phone := self.phone(number)) else None

    def frame_labels(self, phones: Stretches, languages: tuple[str, ...]) -> NDArray[np.intp]:
        """Indices into the languages. Silence and all other sounds come after them."""
        codes = [self.language(phone) for phone, _ in phones]
        labels = [languages.index(code) if code in languages else len(languages) for code in codes]
        return np.repeat(np.array(labels, np.intp), [length for _, length in phones])

    @staticmethod
    def starts_word(number: int) -> bool:
        return number == NOISE or (number >= _FIRST and (number - _FIRST) & WordPosition.FIRST > 0)

    def _number(self, phone: str) -> int:
        if phone not in self._numbers:
            numbers = (self._alike.get(key) for key in _likenesses(phone))
            self._numbers[phone] = next(filter(None, numbers), 0)
        return self._numbers[phone]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {phone: _FIRST + len(WordPosition) * n for n, phone in enumerate(self.phones)}

    @cached_property
    def _alike(self) -> dict[tuple[int, str, str], int]:
        return {key: self._numbers[phone] for phone in self.phones for key in _likenesses(phone)}


def _likenesses(phone: str) -> list[tuple[int, str, str]]:
    """Ever looser: its sound in any language, without tone and marks, and its nearest letter."""
    sound, language = symbol_of(phone), language_of(phone)
    bare = _MARKS.sub("", sound) or sound
    letter = anyascii(bare).lower()[:1] or bare
    looks = [(sound, ""), (bare, language), (bare, ""), (letter, language), (letter, "")]
    return [(rank, *look) for rank, look in enumerate(looks)]
