"""The characters that a CTC model writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from numpy.typing import NDArray

from plait.text.tokens import MODEL_TOKENIZER, Tokenizer
from plait.types.spacing import UNSPACED

Units = NDArray[np.intp]
BLANK, SPACE = 0, 1

_IS_UNSPACED = regex.compile(f"[{UNSPACED}]").match


def spaced(token: str) -> str:
    """A token as the model writes it after another: with a space, unless it is Han or kana."""
    return token if _IS_UNSPACED(token) else f" {token}"


def transcription(text: str, tokenizer: Tokenizer = MODEL_TOKENIZER) -> str:
    """A text as the model writes it."""
    return "".join(map(spaced, tokenizer.tokens(text))).lstrip()


@dataclass(frozen=True)
class Alphabet:
    characters: str  # those of the units after the blank; the first is the space

    @classmethod
    def of(cls, transcriptions: Iterable[str]) -> "Alphabet":
        return cls(" " + "".join(sorted({c for text in transcriptions for c in text} - {" "})))

    def __len__(self) -> int:
        return len(self.characters) + 1

    def can_write(self, text: str) -> bool:
        return self._units.keys() >= set(text)

    def encode(self, text: str) -> Units:
        return np.array([self._units[character] for character in text], np.intp)

    def decode(self, path: Sequence[int] | Units) -> str:
        """From a unit for each frame: repeats merge, and blanks go."""
        units = np.asarray(path, np.intp)
        kept = units[(units != BLANK) & (np.diff(units, prepend=BLANK) != 0)]
        return " ".join("".join(self.characters[unit - 1] for unit in kept.tolist()).split())

    @cached_property
    def _units(self) -> dict[str, int]:
        return {character: unit for unit, character in enumerate(self.characters, 1)}
