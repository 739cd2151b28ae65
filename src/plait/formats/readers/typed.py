"""Words and language labels as a person typed them."""

from collections.abc import Iterable
from functools import lru_cache

from plait.corpus.cells import NEUTRAL, parse_tag
from plait.errors import LanguageError
from plait.formats.readers.drafts import TYPED, UNLABELLED, UntimedWord
from plait.text.words import is_attached, word_bounds
from plait.types.spans import Part
from plait.types.transcript import Word

MAX_SECONDS = 1e7  # as in the JSON


def untimed(
    pieces: Iterable[Part], start: float, end: float, confidence: float = TYPED
) -> tuple[Word, ...]:
    """The words of a text, which is given in pieces with any languages that are known."""
    letters = [(letter, piece.language) for piece in pieces for letter in piece.text]
    text = "".join(letter for letter, _ in letters)
    words = []
    for first, last in word_bounds(text):
        known = {language for letter, language in letters[first:last] if letter.isalpha()}
        language = known.pop() if len(known) == 1 else UNLABELLED
        attached = is_attached(text, first)
        words.append(UntimedWord(text[first:last], start, end, language, confidence, (), attached))
    return tuple(words)


@lru_cache(maxsize=1000)
def language_of(label: str) -> str:
    """The code or `mixed` for a label such as `Spanish` or `es+qu`, if it names any language."""
    try:
        return UNLABELLED if (tag := parse_tag(label.strip())) == NEUTRAL else tag
    except LanguageError:
        return UNLABELLED


def check_times(start: float, end: float) -> None:
    if end < start:
        raise ValueError(f"the text at {start:.1f} s ends before it starts")
    if start < 0 or end > MAX_SECONDS:
        raise ValueError(f"the text at {start:.1f} s lies outside any recording")
