"""A lexicon and its entries. A phone is its IPA symbol and its language, as in `tʃ_es`."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from plait.text.tokens import MODEL_TOKENIZER, Tokenizer

MAX_WORD_LENGTH = 1000  # characters

Symbols = tuple[str, ...]  # symbols alone
Phones = tuple[str, ...]  # each with its language


def tagged(sounds: Iterable[str], language: str) -> Phones:
    return tuple(sys.intern(f"{sound}_{language}") for sound in sounds)


def symbol_of(phone: str) -> str:
    return phone.rpartition("_")[0]


def language_of(phone: str) -> str:
    return phone.rpartition("_")[2]


class EntrySource(StrEnum):
    USER = "user"
    DICTIONARY = "dictionary"
    RULES = "rules"
    LETTERS = "letters"
    ACCENT = "accent"


@dataclass(frozen=True, slots=True)
class Entry:
    word: str  # as a token: in lower case, and in Simplified characters
    language: str  # or `mixed`, and then the phones tell
    phones: Phones
    source: EntrySource


@dataclass(frozen=True)
class Lexicon:
    languages: tuple[str, ...]
    entries: tuple[Entry, ...]
    # Phones that count as one. They keep their languages, for a decision tree to ask about.
    merged: tuple[Phones, ...] = ()
    tokenizer: Tokenizer = MODEL_TOKENIZER  # by which its words are spelled

    @cached_property
    def phones(self) -> Phones:
        return tuple(sorted({phone for entry in self.entries for phone in entry.phones}))

    @cached_property
    def by_word(self) -> dict[str, list[Entry]]:
        entries: dict[str, list[Entry]] = {}
        for entry in self.entries:
            entries.setdefault(entry.word, []).append(entry)
        return entries
