"""A transcript as a file has it, before its corrections are settled."""

from collections.abc import Iterable
from dataclasses import dataclass

from plait.text.words import is_attached, word_bounds
from plait.types.spans import Part
from plait.types.transcript import Transcript, Word

TYPED = 1.0  # the confidence of a word that a person wrote
UNCHECKED = 0.999  # the most that any other word has
UNLABELLED = ""  # the language of a word that is still to be tagged


class UntimedWord(Word):
    """A word that has no times yet. Its start and end are those of the run of words it is in."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Draft:
    """A segment, whose `text` and `words` may disagree."""

    start: float
    end: float
    text: str | None  # None if the file has only the words
    words: tuple[Word, ...]
    channel: int | None = None
    speaker: str | None = None
    translation: str | None = None
    has_typed_words: bool = False  # the words have a form that plait does not write


@dataclass(frozen=True)
class Document:
    header: Transcript  # all but the segments
    drafts: list[Draft]
    text: str | None = None  # the whole text once more, which only JSON has


def untimed(pieces: Iterable[Part], start: float, end: float) -> list[Word]:
    """The words of a typed text, which is given in pieces with any languages that are known."""
    letters = [(letter, piece.language) for piece in pieces for letter in piece.text]
    text = "".join(letter for letter, _ in letters)
    words: list[Word] = []
    for first, last in word_bounds(text):
        known = {language for letter, language in letters[first:last] if letter.isalpha()}
        language = known.pop() if len(known) == 1 else UNLABELLED
        attached = is_attached(text, first)
        words.append(UntimedWord(text[first:last], start, end, language, TYPED, (), attached))
    return words
