"""The tokens that a language model knows, and how a word and its language are spelled as one."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from plait.text.scripts import script_runs
from plait.text.tokens import MODEL_TOKENIZER, Tokenizer

Ids = NDArray[np.int32]

START, END, UNKNOWN, SWITCH = "<s>", "</s>", "<unk>", "<sw>"
START_ID, END_ID = 0, 1
NO_LANGUAGE = -1


class Units(StrEnum):
    HAN = "han"  # Han and kana by character, and other scripts by word
    WORDS = "words"
    SUBWORDS = "subwords"


@dataclass(frozen=True)
class Scheme:
    """How text becomes tokens. One whose script does not give its language is spelled `no|es`."""

    languages: tuple[str, ...] = ()
    units: Units = Units.HAN
    pieces: bytes = b""  # a SentencePiece model
    tokenizer: Tokenizer = MODEL_TOKENIZER

    def writers(self, word: str) -> tuple[str, ...]:
        """The languages in whose script the word ends: all of them, if it has no letters."""
        return _writers(word, self.languages)

    def spell(self, word: str, language: str | None) -> str:
        if language is None or len(self.languages) < 2 or self.writers(word) == (language,):
            return word
        return f"{word}|{language}"

    def parse(self, token: str) -> tuple[str, str | None]:
        word, _, tag = token.rpartition("|")
        if word and tag in self.languages:
            return word, tag
        writers = () if token in (START, END, SWITCH) else self.writers(token)
        return token, writers[0] if len(writers) == 1 else None

    @property
    def unknowns(self) -> list[str]:
        """An unknown token for each language."""
        return [self.spell(UNKNOWN, code) for code in self.languages] or [UNKNOWN]


@lru_cache(maxsize=1_000_000)
def _writers(word: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    runs = script_runs(word, languages) if languages and word != UNKNOWN else []
    return runs[-1][1] if runs else languages


class LmVocabulary:
    """`<s>` and `</s>` come first."""

    def __init__(self, scheme: Scheme, tokens: Iterable[str]) -> None:
        self.scheme = scheme
        self.tokens = list(dict.fromkeys([START, END, *tokens]))

    def __len__(self) -> int:
        return len(self.tokens)

    def __contains__(self, token: str) -> bool:
        return token in self._numbers

    def index(self, token: str) -> int:
        """That of the token, or else of the unknown token that stands for it."""
        if token in self._numbers:
            return self._numbers[token]
        return self.find(*self.scheme.parse(token))

    def find(self, word: str, language: str | None) -> int:
        codes = self.scheme.languages
        if not codes or word in (START, END, SWITCH):
            spellings = [word]
        else:
            spellings = [
                self.scheme.spell(word, code) for code in codes if language in (None, code)
            ]
        for token in spellings:
            if token in self._numbers:
                return self._numbers[token]
        unknowns = [self.scheme.spell(UNKNOWN, language), UNKNOWN, *self.scheme.unknowns]
        return next(self._numbers[token] for token in unknowns if token in self._numbers)

    def indices(self, other: "LmVocabulary") -> Ids:
        """What each token of another vocabulary is in this one."""
        if other.scheme.languages == self.scheme.languages:
            return np.array([self.index(token) for token in other.tokens], np.int32)
        return np.array([self.find(*pair) for pair in other.pairs], np.int32)

    @cached_property
    def pairs(self) -> list[tuple[str, str | None]]:
        """Each token's word and language."""
        return [self.scheme.parse(token) for token in self.tokens]

    @cached_property
    def labels(self) -> Ids:
        """Each token's index into the scheme's languages, or `NO_LANGUAGE`."""
        codes = self.scheme.languages
        return np.array([codes.index(c) if c else NO_LANGUAGE for _, c in self.pairs], np.int32)

    @cached_property
    def is_unknown(self) -> NDArray[np.bool_]:
        unknowns = {UNKNOWN, *self.scheme.unknowns}
        return np.array([token in unknowns for token in self.tokens])

    @cached_property
    def words(self) -> list[str]:
        """The tokens without the markers."""
        markers = {START, END, SWITCH, UNKNOWN, *self.scheme.unknowns}
        return [token for token in self.tokens if token not in markers]

    @cached_property
    def has_han(self) -> bool:
        return bool(regex.search(r"\p{Han}", "".join(self.tokens)))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        # Text is read without case, and other tools' models often have it.
        folded = {token.casefold(): number for number, token in enumerate(self.tokens)}
        return folded | {token: number for number, token in enumerate(self.tokens)}
